"""The names in Dagster, which `asset_prefix` keeps apart from those of the definitions around ours."""

import dagster as dg

from pdf_assets.core.settings import Settings

ORIGINALS, CATALOG, SEARCH_INDEX = "originals", "catalog", "search_index"


def asset_key(settings: Settings, name: str) -> dg.AssetKey:
    return dg.AssetKey([*filter(None, settings.asset_prefix.split("/")), name])


def named(settings: Settings, name: str) -> str:
    """Prefix the name of an op, an output, a job, a sensor or a schedule."""
    return asset_key(settings, name).to_python_identifier()
