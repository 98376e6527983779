"""Child processes that live across documents, and are killed when they hang or grow too large."""
