"""The jobs that run unattended. They are made of ops, because their documents are known only as they run."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import dagster as dg
from dagster_aws.s3 import S3Resource

from pdf_assets.catalog import ledger
from pdf_assets.catalog.publish import publish
from pdf_assets.intake.archive import Arrival, Intake
from pdf_assets.intake.bucket import bucket_sources
from pdf_assets.intake.fetch import Fetcher
from pdf_assets.intake.request import tagged
from pdf_assets.intake.spool import Spool
from pdf_assets.orchestration.backlog import Backlog
from pdf_assets.orchestration.checks import fail_for
from pdf_assets.orchestration.processing import attempt, process, retry_policy
from pdf_assets.pipeline.meter import Meter
from pdf_assets.pipeline.plan import Plan, full_plan
from pdf_assets.settings import Settings
from pdf_assets.store.members import with_members
from pdf_assets.store.records import Source
from pdf_assets.store.store import Store

S3_KEY = "pdf_assets_s3"


def bucket_job(settings: Settings) -> dg.JobDefinition:
    @dg.op(retry_policy=retry_policy(settings))
    def take_from_bucket(context: dg.OpExecutionContext, pdf_assets_s3: S3Resource) -> None:
        with attempt(context):
            if not settings.bucket:
                raise dg.Failure("No bucket is set. Name it in PDF_ASSETS_BUCKET.", allow_retries=False)
            client, is_new = pdf_assets_s3.get_client(), NewsFilter(settings)
            sources = filter(is_new, bucket_sources(client, settings.bucket, settings))
            arrivals = _archive(context, settings, sources, client)
            fail_for(_complete(context, full_plan(settings), _content_hashes(arrivals)))

    return _job("ingest_bucket", take_from_bucket, "Archive and process what is new in the bucket.")


def spool_job(settings: Settings) -> dg.JobDefinition:
    @dg.op(retry_policy=retry_policy(settings))
    def take_from_spool(context: dg.OpExecutionContext) -> None:
        with attempt(context):
            spool, plan = Spool(settings), full_plan(settings)
            arrivals = _archive(context, settings, spool.ready())
            failures = _complete(context, plan, _content_hashes(arrivals))
            spool.clear(arrivals, plan)
            fail_for(failures)

    return _job("ingest_spool", take_from_spool, "Archive and process the spool's files, then remove them.")


def completion_job(settings: Settings) -> dg.JobDefinition:
    @dg.op(retry_policy=retry_policy(settings))
    def complete(context: dg.OpExecutionContext) -> None:
        with attempt(context):
            fail_for(_complete(context, full_plan(settings), sorted(Store(settings).content_hashes())))

    return _job(
        "complete_documents", complete, "Make whatever is missing or stale, but for lasting failures."
    )


class NewsFilter:
    """Says whether a source is one that no run has seen through yet."""

    def __init__(self, settings: Settings) -> None:
        self._known = ledger.settled(settings, full_plan(settings).selected) | set(
            Store(settings).ignored.names()
        )

    def __call__(self, source: Source) -> bool:
        return source.sighting not in self._known


def _job(name: str, op: dg.OpDefinition, description: str) -> dg.JobDefinition:
    @dg.job(name=name, description=description, executor_def=dg.in_process_executor)
    def job() -> None:
        op()

    return job


def _archive(
    context: dg.OpExecutionContext, settings: Settings, sources: Iterator[Source], s3: Any = None
) -> list[Arrival]:
    fetcher = Fetcher(settings, threading.Event(), s3)
    batch = (tagged(source, settings) for source in islice(sources, settings.batch_size))
    arrivals = list(Intake(settings, fetcher, revives=False).archive(batch))
    for source, content_hash, _ in arrivals:
        if not content_hash:
            context.log.warning("%s: %s", source.uri, source.error)
    context.log.info("Took %d files, of which %d are new.", len(arrivals), sum(a.is_new for a in arrivals))
    return arrivals


def _content_hashes(arrivals: Iterable[Arrival]) -> list[str]:
    return list(dict.fromkeys(arrival.content_hash for arrival in arrivals if arrival.content_hash))


def _complete(context: dg.OpExecutionContext, plan: Plan, content_hashes: Sequence[str]) -> list[str]:
    """Returns a line for each document that this run tried and that failed."""
    settings, store = plan.settings, Store(plan.settings)
    # The passwords in the settings were tried when a document first failed, so they do not make it due.
    choosing = replace(plan, settings=settings.model_copy(update={"passwords": ()}))
    documents = [
        store.document(key) for key in Backlog(context.instance, choosing, content_hashes).content_hashes
    ]
    if documents:
        deque(process(context, plan, documents, Meter()), maxlen=0)
    publish(settings, content_hashes)
    tried = map(store.document, with_members(store, (document.content_hash for document in documents)))
    outcomes = ((document, document.results()) for document in tried)
    return [
        f"{document.original.name} {plan.first_error(results)}"
        for document, results in outcomes
        if any(result.status == "failed" for result in results.values())
    ]
