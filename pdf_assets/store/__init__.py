"""Content-addressed files: the originals and everything derived from them."""
