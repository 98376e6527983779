"""The assets. All stages share one step, so that a page is parsed once and a document can fail alone."""

import inspect
import time
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg
from pydantic import Field

from pdf_assets.catalog.publish import publish
from pdf_assets.catalog.queries import row_counts
from pdf_assets.orchestration import events
from pdf_assets.orchestration.internals import cancel, log_materializations, silent_output
from pdf_assets.orchestration.io_manager import ALREADY_STORED, IO_MANAGER_KEY
from pdf_assets.orchestration.partitions import keys_of_run
from pdf_assets.pipeline.batch import Batch
from pdf_assets.pipeline.meter import Meter
from pdf_assets.pipeline.plan import Plan
from pdf_assets.settings import Settings
from pdf_assets.stages import AWAITING_OCR, STAGES, PageStreamStage
from pdf_assets.stages.base import StageType
from pdf_assets.store.document import Document
from pdf_assets.store.store import Store, is_content_hash

STEP = "process_documents"
CATALOG = "catalog"
_GROUP = "pdf_assets"

_COLLECT_SECONDS = 0.2
_REPORT_SECONDS = 2
_PUBLISH_SECONDS = 15
_WORK_TO_PUBLISHING = 30  # Publishing copies the catalogue, so a large one is published less often.


class ProcessConfig(dg.Config):
    force: bool = Field(default=False, description="Redo the selected assets although they are current.")
    defer_ocr: bool = Field(default=False, description="Finish everything else from the text layer.")
    retry_failed: bool = Field(default=True, description="Try again where a document failed before.")


def stage_assets(
    settings: Settings, partitions: dg.DynamicPartitionsDefinition, meter: Meter | None = None
) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=STEP,
        specs=[_spec(stage, partitions) for stage in STAGES],
        can_subset=True,
        backfill_policy=_backfill_policy(settings),
    )
    def process_documents(context: dg.AssetExecutionContext, config: ProcessConfig) -> Iterator[Any]:
        plan = Plan(
            settings,
            selected={key.path[-1] for key in context.selected_asset_keys},
            deferred=AWAITING_OCR if config.defer_ocr else (),
            force=config.force,
            retry=config.retry_failed,
            attempt=context.run.run_id,
        )
        store = Store(settings.store_path).prepare()
        keys = keys_of_run(context.op_execution_context)
        documents = [document for key in keys if (document := archived(store, key))]
        yield from _process(context, plan, documents, meter or Meter())
        for stage in STAGES:
            if stage.name in plan.selected:
                yield silent_output(stage.name, ALREADY_STORED if stage is PageStreamStage else None)

    return process_documents


def catalog_asset(settings: Settings) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        CATALOG,
        deps=[stage.name for stage in STAGES],
        description="The DuckDB file with a row for every source, document, stage result, page and date. "
        "Runs publish their own documents to it as they go; materializing it checks the whole store.",
        group_name=_GROUP,
        kinds={"duckdb"},
        code_version="1",
    )

    # `--partition-range` asks for this policy even of an asset without partitions.
    @dg.multi_asset(name=CATALOG, specs=[spec], backfill_policy=dg.BackfillPolicy.single_run())
    def catalog() -> dg.MaterializeResult[None]:
        publish(settings)
        return dg.MaterializeResult(metadata=_catalog_metadata(settings))

    return catalog


def archived(store: Store, key: str) -> Document | None:
    """None for a partition that was not added by ingesting a file into this store."""
    return document if is_content_hash(key) and (document := store.document(key)).is_archived else None


def _spec(stage: StageType, partitions: dg.DynamicPartitionsDefinition) -> dg.AssetSpec:
    spec = dg.AssetSpec(
        stage.name,
        deps=[need.name for need in stage.needs],
        description=inspect.getdoc(stage),
        code_version=stage.version,
        group_name=_GROUP,
        partitions_def=partitions,
        skippable=True,
    )
    return spec.with_io_manager_key(IO_MANAGER_KEY) if stage is PageStreamStage else spec


def _backfill_policy(settings: Settings) -> dg.BackfillPolicy:
    size = settings.documents_per_run
    return dg.BackfillPolicy.multi_run(size) if size else dg.BackfillPolicy.single_run()


def _process(
    context: dg.AssetExecutionContext, plan: Plan, documents: Sequence[Document], meter: Meter
) -> Iterator[dg.DagsterEvent]:
    unpublished: list[str] = []
    report_at, publish_at = time.monotonic() + _REPORT_SECONDS, time.monotonic() + _PUBLISH_SECONDS
    with Batch(plan, documents, meter) as batch:
        try:
            while batch.wait(_COLLECT_SECONDS) and not meter.stop.is_set():
                if time.monotonic() > report_at:
                    finished = batch.collect()
                    unpublished += [item.document.content_hash for item in finished]
                    yield from events.report(context, plan, finished)
                    report_at = time.monotonic() + _REPORT_SECONDS
                if unpublished and (started := time.monotonic()) > publish_at:
                    publish(plan.settings, unpublished)
                    unpublished.clear()
                    now = time.monotonic()
                    publish_at = now + max(_PUBLISH_SECONDS, _WORK_TO_PUBLISHING * (now - started))
        finally:
            # However the step ends, what is finished reaches Dagster and the catalogue.
            batch.stop()
            last = events.report(context, plan, batch.collect())
            publish(plan.settings, (document.content_hash for document in documents))
    yield from last
    if dg.AssetKey(CATALOG) not in context.job_def.asset_layer.selected_asset_keys:
        metadata = _catalog_metadata(plan.settings)
        yield from log_materializations(context, [dg.AssetMaterialization(CATALOG, metadata=metadata)])
    if meter.stop.is_set():
        raise cancel(context)


def _catalog_metadata(settings: Settings) -> dict[str, Any]:
    return {"path": dg.MetadataValue.path(settings.catalog_path), **row_counts(settings.catalog_path)}
