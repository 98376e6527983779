"""Materialize given documents from this process, as `ingest` does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dagster as dg
from filelock import FileLock

from pdf_assets.errors import RunError
from pdf_assets.orchestration import partitions
from pdf_assets.orchestration.assets import STEP, stage_assets
from pdf_assets.orchestration.checks import FAILURES_STEP, failures_check, legibility_check
from pdf_assets.orchestration.instance import open_instance
from pdf_assets.orchestration.internals import PinnedPartitions
from pdf_assets.orchestration.io_manager import IO_MANAGER_KEY, PageStreamIOManager
from pdf_assets.pipeline.meter import Meter
from pdf_assets.pipeline.plan import Plan
from pdf_assets.store.store import Store

_DOCUMENTS_A_RUN = 2000  # Dagster holds a run's events in memory.


class Backlog:
    """Of some documents, those with work due, or with results of which Dagster has not heard."""

    def __init__(self, instance: dg.DagsterInstance, plan: Plan, content_hashes: Sequence[str]) -> None:
        self._instance, self._plan = instance, plan
        # What a run is asked for. A deferred asset is left out, or a failed run would turn it red.
        self._assets = [name for name in plan.selected if name not in plan.deferred]
        with FileLock(plan.settings.dagster_home / "register.lock"):
            self._all_keys = partitions.register(instance, content_hashes)
        store, given = Store(plan.settings.store_path), set(content_hashes)
        reported = {name: instance.get_materialized_partitions(dg.AssetKey(name)) for name in self._assets}

        def is_outstanding(key: str) -> bool:
            results = store.document(key).results()
            return plan.has_work(results) or any(
                results[name].has_output and key not in keys for name, keys in reported.items()
            )

        self.content_hashes = [key for key in self._all_keys if key in given and is_outstanding(key)]

    def ranges(self) -> Iterator[tuple[str, str]]:
        return partitions.contiguous_ranges(self._all_keys, self.content_hashes)

    def materialize(self, meter: Meter) -> None:
        """Returns early once `meter.stop` is set. Raises `RunError` if a run itself broke."""
        for start in range(0, len(self.content_hashes), _DOCUMENTS_A_RUN):
            if not meter.stop.is_set():
                self._run(self.content_hashes[start : start + _DOCUMENTS_A_RUN], meter)

    def _run(self, keys: Sequence[str], meter: Meter) -> None:
        plan, pinned = self._plan, PinnedPartitions(name=partitions.NAME)
        pinned.pinned = keys
        definitions = dg.Definitions(
            assets=[stage_assets(plan.settings, pinned, meter)],
            asset_checks=[failures_check(plan.settings), legibility_check(plan.settings)],
            resources={IO_MANAGER_KEY: PageStreamIOManager(home=str(plan.settings.home))},
            jobs=[dg.define_asset_job("ingest", selection=dg.AssetSelection.assets(*self._assets))],
        )
        config = {"force": plan.force, "defer_ocr": bool(plan.deferred), "retry_failed": plan.retry}
        result = definitions.resolve_job_def("ingest").execute_in_process(
            run_config={
                "ops": {STEP: {"config": config}},
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
            },
            instance=self._instance,
            raise_on_error=False,
            tags={
                "dagster/asset_partition_range_start": keys[0],
                "dagster/asset_partition_range_end": keys[-1],
            },
        )
        for event in result.get_step_failure_events():
            failure = event.step_failure_data
            is_about_documents = event.step_key == FAILURES_STEP and failure.user_failure_data
            if failure.error and not is_about_documents and not meter.stop.is_set():
                cause = (failure.error.cause or failure.error).message.strip().splitlines()[0]
                raise RunError(f"Run {result.run_id} broke: {cause}")


@contextmanager
def backlog(plan: Plan, content_hashes: Sequence[str]) -> Iterator[Backlog]:
    """Register the documents as partitions, and yield what remains to be done for them."""
    with open_instance(plan.settings) as instance:
        yield Backlog(instance, plan, content_hashes)
