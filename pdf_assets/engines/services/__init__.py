"""Programs and servers of other makers, one module each."""
