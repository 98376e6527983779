"""Carry documents through the stages: decide what is due, share it among workers, survive their loss."""
