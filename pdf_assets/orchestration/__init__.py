"""The Dagster side: assets, checks, the IO manager and the instance. Only this package imports Dagster."""
