"""What a cluster needs. `docs/cluster.md` explains it."""
