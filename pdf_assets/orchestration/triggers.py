"""The sensors and the schedule. They only look: all reading and hashing is left to the run."""

import time
from collections.abc import Sequence
from typing import Any

import dagster as dg
import xxhash
from dagster_aws.s3 import S3Resource
from pydantic import BaseModel

from pdf_assets import duties
from pdf_assets.intake.bucket import bucket_sources
from pdf_assets.orchestration.jobs import NewsFilter
from pdf_assets.orchestration.naming import named
from pdf_assets.orchestration.owners import close_dead_runs, is_busy
from pdf_assets.settings import Settings

_LISTING_SECONDS = 20  # Of the 60 that Dagster gives a tick.


class _Cursor(BaseModel):
    """Nothing in it is needed for correctness: losing it costs at most a needless run."""

    listed_to: str = ""  # Where a listing that outlasted its tick goes on.
    waiting: str = ""  # A digest of the files for which the last run was asked.
    tries: int = 0
    asked_at: float = 0


def bucket_sensor(settings: Settings, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        **sensor_options(settings, "watch_bucket", settings.bucket),
        description="Compares the bucket's keys, ETags and sizes with those that are done.",
    )
    def watch_bucket(context: dg.SensorEvaluationContext, pdf_assets_s3: S3Resource) -> dg.SensorResult:
        if not settings.bucket:
            return dg.SensorResult(skip_reason="Set PDF_ASSETS_BUCKET to s3://bucket/prefix.")
        if is_busy(context.instance, settings, job.name):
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
        return _decide(settings, cursor, [(source.uri, source.version) for source in new])

    return watch_bucket


def duty_sensor(
    settings: Settings, job: dg.JobDefinition, duty: duties.Duty, name: str, is_configured: object
) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        description=f"Starts {job.name} when it has work.",
        **sensor_options(settings, name, is_configured),
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        if is_busy(context.instance, settings, job.name):
            return dg.SensorResult(skip_reason="The last run is still going.")
        return _decide(settings, _cursor(context), duty.waiting(settings))

    return watch


def dead_run_sensor(settings: Settings) -> dg.SensorDefinition:
    @dg.sensor(
        description="Fails the runs whose worker has died, on whichever machine, so that they are retried.",
        **sensor_options(settings, "watch_workers", settings.postgres_url),
    )
    def watch_workers(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        return dg.SkipReason(f"{close_dead_runs(context.instance, settings)} runs had lost their worker.")

    return watch_workers


def completion_schedule(settings: Settings, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    @dg.schedule("0 * * * *", name=named(settings, "complete_hourly"), job=job, description=job.description)
    def complete_hourly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if is_busy(context.instance, settings, job.name):
            return dg.SkipReason("The last run is still going.")
        return dg.RunRequest()

    return complete_hourly


def sensor_options(settings: Settings, name: str, is_configured: object) -> dict[str, Any]:
    return {
        "name": named(settings, name),
        "minimum_interval_seconds": settings.sensor_seconds,
        "default_status": dg.DefaultSensorStatus.RUNNING if is_configured else dg.DefaultSensorStatus.STOPPED,
    }


def _cursor(context: dg.SensorEvaluationContext) -> _Cursor:
    return _Cursor.model_validate_json(context.cursor or "{}")


def _decide(settings: Settings, cursor: _Cursor, waiting: Sequence[object]) -> dg.SensorResult:
    """Files that the last run left just as they were get their next one later each time."""
    if not waiting:
        return dg.SensorResult(skip_reason="Nothing is waiting.", cursor=cursor.model_dump_json())
    digest = xxhash.xxh3_64_hexdigest(repr(waiting).encode())
    tries = cursor.tries if digest == cursor.waiting else 0
    if (left := cursor.asked_at + duties.wait_seconds(settings, tries) - time.time()) > 0:
        reason = f"The last run could not finish {len(waiting):,} files. The next is in {left:.0f} s."
        return dg.SensorResult(skip_reason=reason, cursor=cursor.model_dump_json())
    cursor.waiting, cursor.tries, cursor.asked_at = digest, tries + 1, time.time()
    return dg.SensorResult([dg.RunRequest()], cursor=cursor.model_dump_json())
