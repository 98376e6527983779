"""The sensors and the schedule. They only look: all reading and hashing is left to the run."""

import time
from collections.abc import Sequence
from itertools import islice

import dagster as dg
import xxhash
from dagster_aws.s3 import S3Resource
from pydantic import BaseModel

from pdf_assets.intake.bucket import bucket_sources
from pdf_assets.intake.spool import Spool
from pdf_assets.orchestration.jobs import NewsFilter
from pdf_assets.orchestration.owners import UNDER_WAY, close_dead_runs
from pdf_assets.settings import Settings
from pdf_assets.store.records import Source

_LISTING_SECONDS = 20  # Of the 60 that Dagster gives a tick.
_MAX_WAIT_SECONDS = 3600


class _Cursor(BaseModel):
    """Nothing in it is needed for correctness: losing it costs at most a needless run."""

    listed_to: str = ""  # Where a listing that outlasted its tick goes on.
    waiting: str = ""  # A digest of the files for which the last run was asked.
    tries: int = 0
    asked_at: float = 0


def bucket_sensor(settings: Settings, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        minimum_interval_seconds=settings.sensor_seconds,
        default_status=_status(settings.bucket),
        description="Compares the bucket's keys, ETags and sizes with those that are done.",
    )
    def watch_bucket(context: dg.SensorEvaluationContext, pdf_assets_s3: S3Resource) -> dg.SensorResult:
        if not settings.bucket:
            return dg.SensorResult(skip_reason="Set PDF_ASSETS_BUCKET to s3://bucket/prefix.")
        if _is_busy(context.instance, job):
            return dg.SensorResult(skip_reason="The last run is still going.")
        deadline, cursor, is_new = time.monotonic() + _LISTING_SECONDS, _cursor(context), NewsFilter(settings)
        listed = bucket_sources(pdf_assets_s3.get_client(), settings.bucket, settings, cursor.listed_to)
        cursor.listed_to, new = "", []
        for source in listed:
            if is_new(source):
                new.append(source)
            if len(new) >= settings.batch_size or time.monotonic() > deadline:
                cursor.listed_to = source.uri
                break
        return _decide(settings, cursor, new)

    return watch_bucket


def spool_sensor(settings: Settings, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        minimum_interval_seconds=settings.sensor_seconds,
        default_status=_status(settings.spool),
        description="Looks for files in the spool that are no longer being written.",
    )
    def watch_spool(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        if not settings.spool:
            return dg.SensorResult(skip_reason="Set PDF_ASSETS_SPOOL to a folder.")
        if _is_busy(context.instance, job):
            return dg.SensorResult(skip_reason="The last run is still going.")
        return _decide(settings, _cursor(context), list(islice(Spool(settings).ready(), settings.batch_size)))

    return watch_spool


def completion_schedule(job: dg.JobDefinition) -> dg.ScheduleDefinition:
    @dg.schedule(job=job, cron_schedule="0 * * * *", description=job.description)
    def complete_hourly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        return (
            dg.SkipReason("The last run is still going.")
            if _is_busy(context.instance, job)
            else dg.RunRequest()
        )

    return complete_hourly


def _status(source: object) -> dg.DefaultSensorStatus:
    return dg.DefaultSensorStatus.RUNNING if source else dg.DefaultSensorStatus.STOPPED


def _cursor(context: dg.SensorEvaluationContext) -> _Cursor:
    return _Cursor.model_validate_json(context.cursor or "{}")


def _is_busy(instance: dg.DagsterInstance, job: dg.JobDefinition) -> bool:
    """One run at a time, so that what arrives meanwhile makes one batch."""
    close_dead_runs(instance, job.name)
    unfinished = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.NOT_STARTED, *UNDER_WAY]
    return bool(instance.get_runs(dg.RunsFilter(job_name=job.name, statuses=unfinished), limit=1))


def _decide(settings: Settings, cursor: _Cursor, waiting: Sequence[Source]) -> dg.SensorResult:
    """Files that the last run left just as they were get their next one later each time."""
    if not waiting:
        return dg.SensorResult(skip_reason="Nothing is waiting.", cursor=cursor.model_dump_json())
    digest = xxhash.xxh3_64_hexdigest(repr([(source.uri, source.version) for source in waiting]).encode())
    tries = cursor.tries if digest == cursor.waiting else 0
    wait = min(settings.sensor_seconds * 2 ** min(tries, 12), _MAX_WAIT_SECONDS) if tries else 0
    if (left := cursor.asked_at + wait - time.time()) > 0:
        reason = f"The last run could not finish {len(waiting):,} files. The next is in {left:.0f} s."
        return dg.SensorResult(skip_reason=reason, cursor=cursor.model_dump_json())
    cursor.waiting, cursor.tries, cursor.asked_at = digest, tries + 1, time.time()
    return dg.SensorResult([dg.RunRequest()], cursor=cursor.model_dump_json())
