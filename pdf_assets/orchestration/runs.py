"""Materialize given documents from this process, as `ingest` does."""

import re
import uuid
from collections.abc import Sequence

import dagster as dg

from pdf_assets.core.errors import RunError
from pdf_assets.orchestration.assets import stage_assets, step_name
from pdf_assets.orchestration.checks import FAILURES_STEP, failures_check, legibility_check
from pdf_assets.orchestration.dead_runs import OWNER_TAG, owner
from pdf_assets.orchestration.internals import PinnedPartitions
from pdf_assets.orchestration.io_manager import IO_MANAGER_KEY, io_manager_for
from pdf_assets.orchestration.naming import asset_key, named
from pdf_assets.pipeline.plan import Plan
from pdf_assets.pipeline.progress import Progress

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize(
    instance: dg.DagsterInstance, plan: Plan, content_hashes: Sequence[str], progress: Progress
) -> None:
    """Run one phase of a plan as Dagster runs.

    Returns early once `meter.stop` is set. Raises `RunError` if a run broke.
    """
    size = plan.settings.batch_size  # Dagster holds a run's events in memory.
    for start in range(0, len(content_hashes), size):
        if not progress.stop.is_set():
            result = _run(instance, plan, content_hashes[start : start + size], progress)
            if not progress.stop.is_set():
                raise_if_broken(result, named(plan.settings, FAILURES_STEP))


def raise_if_broken(result: dg.ExecuteInProcessResult, step_about_documents: str) -> None:
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if (error := failure.error) and not (
            event.step_key == step_about_documents and failure.user_failure_data
        ):
            cause = (error.cause or error).message.strip().splitlines()[0]
            cause = re.sub(r"^(dagster|pdf_assets)\.[\w.]+: ", "", cause)
            raise RunError(f"{cause} (Dagster run {result.run_id[:8]})")


def _run(
    instance: dg.DagsterInstance, plan: Plan, keys: Sequence[str], progress: Progress
) -> dg.ExecuteInProcessResult:
    pinned = PinnedPartitions(name=plan.settings.partitions_name)
    pinned.pinned = keys
    definitions = dg.Definitions(
        assets=stage_assets(plan.settings, pinned, progress),
        asset_checks=[failures_check(plan.settings), legibility_check(plan.settings)],
        resources={IO_MANAGER_KEY: io_manager_for(plan.settings)},
        jobs=[
            dg.define_asset_job(
                "ingest", selection=[asset_key(plan.settings, name) for name in plan.selected]
            )
        ],
    )
    step, run_id = step_name(plan.settings, plan.stages[-1].calls_service), str(uuid.uuid4())
    config = {
        "force": plan.force,
        "defer_ocr": bool(plan.deferred),
        "retry_failed": plan.retry,
        "index": plan.indexes,
    }
    return definitions.resolve_job_def("ingest").execute_in_process(
        run_config={"ops": {step: {"config": config}}, **QUIET},
        instance=instance,
        run_id=run_id,
        raise_on_error=False,
        tags={
            "dagster/asset_partition_range_start": keys[0],
            "dagster/asset_partition_range_end": keys[-1],
            OWNER_TAG: owner(plan.settings, run_id),
        },
    )
