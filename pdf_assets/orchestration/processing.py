"""The body of every step that processes documents: work, report to Dagster, and publish as it goes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from pdf_assets.catalog.queries import row_counts
from pdf_assets.core.errors import OutageError, RunError, UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.orchestration import events
from pdf_assets.orchestration.dead_runs import claim
from pdf_assets.orchestration.internals import log_materializations
from pdf_assets.orchestration.naming import CATALOG, SEARCH_INDEX, asset_key
from pdf_assets.orchestration.partitions import register
from pdf_assets.orchestration.run_log import forwarding_logs
from pdf_assets.pipeline.batch import Batch, Finished
from pdf_assets.pipeline.plan import Plan
from pdf_assets.pipeline.progress import Progress
from pdf_assets.search.publish import publish
from pdf_assets.store.document import DocumentFolder

_COLLECT_SECONDS = 0.2
_REPORT_SECONDS = 2
_PUBLISH_SECONDS = 15
# Publishing copies the catalogue, so a large one is published less often.
_PUBLISH_BYTES_A_SECOND = 5_000_000
_STEP_TO_DOCUMENT_WAIT = 5


def retry_policy(settings: Settings) -> dg.RetryPolicy:
    """Give the steps' retry policy.

    A step that is run again goes on where it was, since what is finished is current.
    """
    delay = _STEP_TO_DOCUMENT_WAIT * settings.retry_seconds
    return dg.RetryPolicy(settings.retries, delay, dg.Backoff.EXPONENTIAL)


@contextmanager
def attempt(context: dg.OpExecutionContext, settings: Settings) -> Iterator[None]:
    """Claim the run for this process, and leave only the step's transient errors to the retry policy."""
    try:
        claim(context.instance, settings, context.run.run_id)
        yield
    except OutageError:
        raise
    except (RunError, UsageError) as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    except (dg.DagsterExecutionInterruptedError, KeyboardInterrupt):
        raise dg.Failure("The run was stopped.", allow_retries=False) from None


def process(
    context: dg.OpExecutionContext, plan: Plan, documents: Sequence[DocumentFolder], progress: Progress
) -> Iterator[dg.DagsterEvent]:
    """Process the documents, reporting and publishing as they finish.

    The events are stored already. An asset's step yields them so that the run's result lists them.
    """
    given = {document.content_hash for document in documents}

    def report(finished: Sequence[Finished]) -> list[dg.DagsterEvent]:
        if members := [key for item in finished if (key := item.document.content_hash) not in given]:
            register(context.instance, plan.settings, members)
        return events.report(context, plan, finished, members=set(members))

    # In a cluster, whoever searches keeps an index.
    indexes = plan.indexes and not plan.settings.postgres_url
    unpublished: list[str] = []
    report_at, publish_at = time.monotonic() + _REPORT_SECONDS, _next_publication(plan.settings)
    with forwarding_logs(context) as flush_logs, Batch(plan, documents, progress) as batch:
        try:
            while batch.wait(_COLLECT_SECONDS) and not progress.stop.is_set():
                flush_logs()
                if time.monotonic() > report_at:
                    finished = batch.collect()
                    unpublished += [item.document.content_hash for item in finished]
                    yield from report(finished)
                    report_at = time.monotonic() + _REPORT_SECONDS
                if unpublished and time.monotonic() > publish_at:
                    publish(plan.settings, unpublished, indexes=indexes)
                    unpublished.clear()
                    publish_at = _next_publication(plan.settings)
        finally:
            # However the step ends, what is finished reaches Dagster and the catalogue.
            batch.stop()
            last = report(batch.collect())
            publish(plan.settings, given, indexes=indexes)
    yield from last
    for name in (CATALOG, SEARCH_INDEX) if indexes else (CATALOG,):
        if (key := asset_key(plan.settings, name)) not in context.job_def.asset_layer.selected_asset_keys:
            published = dg.AssetMaterialization(key, metadata=published_metadata(plan.settings, name))
            yield from log_materializations(context, [published])
    if progress.stop.is_set():
        # A run that fails while it is being cancelled ends as cancelled, so nothing turns red.
        context.instance.report_run_canceling(context.run, "Interrupted from the keyboard.")
        raise dg.DagsterExecutionInterruptedError


def _next_publication(settings: Settings) -> float:
    size = settings.catalog_path.stat().st_size if settings.catalog_path.exists() else 0
    return time.monotonic() + _PUBLISH_SECONDS + size / _PUBLISH_BYTES_A_SECOND


def published_metadata(settings: Settings, name: str) -> dict[str, Any]:
    path = settings.catalog_path if name == CATALOG else settings.index_path
    return {"path": dg.MetadataValue.path(path), **row_counts(settings.catalog_path)}
