"""The commands: thin fronts that import the heavy parts only when they run."""
