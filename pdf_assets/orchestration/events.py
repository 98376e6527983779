"""Tell Dagster what became of documents: an event for each asset and document that succeeded."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import dagster as dg

from pdf_assets.core.settings import Settings
from pdf_assets.orchestration.internals import log_materializations, log_planned
from pdf_assets.orchestration.naming import asset_key
from pdf_assets.pipeline.batch import Finished
from pdf_assets.pipeline.plan import Plan
from pdf_assets.sdk.base import StageType
from pdf_assets.sdk.outputs import page_count


def report(
    context: dg.OpExecutionContext,
    plan: Plan,
    documents: Sequence[Finished],
    known: Mapping[str, Container[str]] = {},
    members: Container[str] = (),
) -> list[dg.DagsterEvent]:
    """Log events for the selected stages, and for any other that had to be made for them or has failed.

    `known` gives, by stage, documents to leave out. `members` were not among the run's partitions.
    """
    events = []
    for stage in plan.stages:
        key, made, failed = asset_key(plan.settings, stage.name), [], []
        for finished in documents:
            content_hash, result = finished.document.content_hash, finished.results.get(stage.name)
            if not result or content_hash in known.get(stage.name, ()):
                continue
            if result.has_output and (stage.name in plan.selected or result.attempt == plan.attempt):
                made.append(_materialization(plan.settings, stage, finished))
            elif result.status == "failed":
                failed.append(content_hash)
        events += log_materializations(context, made)
        is_planned = key in context.job_def.asset_layer.selected_asset_keys
        log_planned(context, key, [item for item in failed if item in members or not is_planned])
    return events


def _materialization(settings: Settings, stage: StageType, finished: Finished) -> dg.AssetMaterialization:
    document, results = finished
    result = results[stage.name]
    metadata: dict[str, Any] = {"file_name": document.original.name, "pages": page_count(results)}
    for name, value in result.facts.items():
        metadata[name] = dg.MetadataValue.md(f"![]({value})") if name == "page_1" else value
    if result.files:
        metadata["path"] = dg.MetadataValue.path(document.location(result.files[0]))
    if result.error:
        metadata["error"] = result.error
    # Without these tags Dagster cannot tell that an explicit event has gone stale.
    tags = {"dagster/code_version": stage.version, "dagster/data_version": result.digest}
    for need in (need for need in stage.needs if need in results):
        need_key = asset_key(settings, need).to_user_string()
        tags[f"dagster/input_data_version/{need_key}"] = results[need].digest
        tags[f"dagster/input_event_pointer/{need_key}"] = "NULL"
    return dg.AssetMaterialization(
        asset_key(settings, stage.name), partition=document.content_hash, metadata=metadata, tags=tags
    )
