"""Describe the catalogue and the index to Dagster.

"Materialize unsynced" does not look at partitions. So the catalogue stands in for them: after a change of
code or settings, it is unsynced as long as it holds a stale result.
"""

from typing import Any

import dagster as dg
import xxhash

from pdf_assets.catalog.coverage import Scope
from pdf_assets.catalog.publish import open_catalog
from pdf_assets.catalog.queries import row_counts
from pdf_assets.catalog.staleness import stale_results
from pdf_assets.core.settings import Settings
from pdf_assets.orchestration.events import OUTDATED, provenance
from pdf_assets.orchestration.naming import CATALOG, asset_key, named
from pdf_assets.pipeline.plan import code_version
from pdf_assets.pipeline.registry import active_stages
from pdf_assets.sdk.base import StageType

INDEX_VERSION = "1"


def catalog_inputs(settings: Settings) -> list[StageType]:
    return [stage for stage in active_stages(settings) if not stage.calls_service]


def catalog_version(settings: Settings) -> str:
    versions = [code_version(stage, settings) for stage in catalog_inputs(settings)]
    return f"2+{xxhash.xxh32_hexdigest(repr(versions).encode())}"


def publication(instance: dg.DagsterInstance, settings: Settings, name: str) -> dg.AssetMaterialization:
    """Describe the catalogue or the index as made from the latest events of what it needs."""
    path = settings.catalog_path if name == CATALOG else settings.index_path
    metadata: dict[str, Any] = {"path": dg.MetadataValue.path(path), **row_counts(settings.catalog_path)}
    code, needs = INDEX_VERSION, [CATALOG]
    if name == CATALOG:
        code, needs = catalog_version(settings), [stage.name for stage in catalog_inputs(settings)]
        if stale := _stale_since_change(instance, settings, code):
            remedy = f"Backfill these assets, or launch the job {named(settings, 'complete_documents')}."
            code, metadata["stale_results"] = OUTDATED, f"{stale}. {remedy}"
    data = str(settings.catalog_path.stat().st_mtime_ns)  # The file is replaced only if its content changes.
    keys = [asset_key(settings, need) for need in needs]
    entries = (record.asset_entry for record in instance.get_asset_records(keys))
    latest = {entry.asset_key: entry.last_materialization_storage_id for entry in entries}
    tags = provenance(code, data, {key: (data, latest.get(key)) for key in keys})
    return dg.AssetMaterialization(asset_key(settings, name), metadata=metadata, tags=tags)


def _stale_since_change(instance: dg.DagsterInstance, settings: Settings, version: str) -> str:
    """Count the stale results, unless the catalogue has been without any under this version."""
    last = instance.get_latest_materialization_event(asset_key(settings, CATALOG))
    tags = last and last.asset_materialization and last.asset_materialization.tags
    if tags and tags.get("dagster/code_version") == version:
        return ""
    with open_catalog(settings) as catalog:
        counts = stale_results(catalog, settings, Scope())
    return ", ".join(f"{count:,} of {s.name}" for s in catalog_inputs(settings) if (count := counts[s.name]))
