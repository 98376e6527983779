"""Committed expectations for a set of fixtures: record them, and say where the results differ."""
