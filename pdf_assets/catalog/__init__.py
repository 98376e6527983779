"""The DuckDB catalogue: a view of the store, which is published whole and never written in place."""
