"""Tell Dagster what became of documents: an event for each asset and document."""

from collections.abc import Container, Mapping, Sequence
from functools import cache
from typing import Any

import dagster as dg

from pdf_assets.core.links import reader_link
from pdf_assets.orchestration.internals.event_log import latest_event_ids, log_asset_events, log_planned
from pdf_assets.orchestration.naming import asset_key
from pdf_assets.orchestration.wording import for_the_ui
from pdf_assets.pipeline.batch import Finished
from pdf_assets.pipeline.plan import Plan, code_version
from pdf_assets.sdk.base import StageType
from pdf_assets.sdk.outputs import OCR, TEXT, page_count
from pdf_assets.store.store import Store

_BEFORE_ALL_EVENTS = 1  # As a pointer to an input that has no event yet. With NULL, nothing goes stale.
_NAMES_LISTED = 50
OUTDATED = "outdated"  # The code version of what was made with other code or settings.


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
    describe, events = _Describer(context.instance, plan, documents), []
    # A backfill would count the members as done, although it never counted them as due.
    uncounted = members if "dagster/backfill" in context.run.tags else ()
    for stage in plan.stages:
        key = asset_key(plan.settings, stage.name)
        ends: dict[str, dict[str, Finished]] = {"made": {}, "failed": {}, "deferred": {}}
        for finished in documents:
            content_hash, result = finished.document.content_hash, finished.results.get(stage.name)
            if not result or content_hash in known.get(stage.name, ()):
                continue
            if not result.has_output:
                ends[result.status][content_hash] = finished
            elif stage.name in plan.selected or result.attempt == plan.attempt:
                ends["made"][content_hash] = finished
        made = [describe.success(stage, finished) for finished in ends["made"].values()]
        events += log_asset_events(context, [event for event in made if event.partition not in uncounted])
        log_asset_events(context, [event for event in made if event.partition in uncounted], is_runless=True)
        log_asset_events(context, [describe.failure(stage, finished) for finished in ends["failed"].values()])
        is_planned = key in context.job_def.asset_layer.selected_asset_keys
        log_planned(context, key, [item for item in ends["failed"] if item in members or not is_planned])
        if is_planned:
            log_planned(context, key, list(ends["deferred"]), is_runless=True)
    return events


class _Describer:
    """Makes the events for some documents. Those of a stage's inputs must be stored first."""

    def __init__(self, instance: dg.DagsterInstance, plan: Plan, documents: Sequence[Finished]) -> None:
        self._plan, settings, store = plan, plan.settings, Store(plan.settings)
        hashes = {finished.document.content_hash for finished in documents}
        self._event_ids = cache(lambda name: latest_event_ids(instance, asset_key(settings, name), hashes))
        self._code_version = cache(lambda stage: code_version(stage, settings))
        self._about: dict[str, dict[str, Any]] = {
            document.content_hash: {
                "file_name": document.original.name,
                "names": store.places(document)[:_NAMES_LISTED],
                "reader": dg.MetadataValue.url(reader_link(settings, document.content_hash)),
            }
            for document, _ in documents
        }

    def success(self, stage: StageType, finished: Finished) -> dg.AssetMaterialization:
        document, results = finished
        key, result, settings = document.content_hash, results[stage.name], self._plan.settings
        metadata: dict[str, Any] = self._about[key] | {"pages": page_count(results)}
        for name, value in result.facts.items():
            metadata[name] = dg.MetadataValue.md(f"![]({value})") if name == "page_1" else value
        if stage.name == TEXT and OCR in results and (read := results[OCR].facts.get("preview")):
            metadata["preview"] = max(str(read), metadata.get("preview", ""), key=len)
        if result.files:
            stored = results.holder(result.files[0], result) or result
            metadata["path"] = dg.MetadataValue.path(document.holder(stored.files[0]))
        if result.error:
            metadata["error"] = for_the_ui(result.error)
        needs = [need for need in stage.needs if need in results]
        is_current = len(needs) == len(stage.needs) and self._plan.is_current(stage, results)
        tags = provenance(
            self._code_version(stage) if is_current else OUTDATED,
            result.digest,
            {asset_key(settings, n): (results[n].digest, self._event_ids(n).get(key)) for n in needs},
        )
        return dg.AssetMaterialization(asset_key(settings, stage.name), None, metadata, key, tags)

    def failure(self, stage: StageType, finished: Finished) -> dg.AssetObservation:
        key, cause = finished.document.content_hash, for_the_ui(str(finished.results[stage.name].error))
        metadata: dict[str, Any] = {"error": cause, **self._about[key]}
        return dg.AssetObservation(asset_key(self._plan.settings, stage.name), None, metadata, key)


def provenance(code: str, data: str, inputs: Mapping[dg.AssetKey, tuple[str, int | None]]) -> dict[str, str]:
    """Make the tags without which Dagster cannot tell that an explicit event has gone stale."""
    tags = {"dagster/code_version": code, "dagster/data_version": data}
    for key, (version, event_id) in inputs.items():
        tags[f"dagster/input_data_version/{key.to_user_string()}"] = version
        tags[f"dagster/input_event_pointer/{key.to_user_string()}"] = str(event_id or _BEFORE_ALL_EVENTS)
    return tags
