"""What can be learned from plain text."""
