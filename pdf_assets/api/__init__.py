"""The Python interface to results: `open_archive`."""
