"""Carry documents through the stages: decide what is due, hand it to workers, and survive their crashes."""
