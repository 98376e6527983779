"""What a stage is written against: the `stage` decorator, `Document`, and the base classes beneath them."""
