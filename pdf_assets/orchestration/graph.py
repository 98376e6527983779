"""The one factory of definitions."""

import dagster as dg
from dagster_aws.s3 import S3Resource

from pdf_assets.orchestration.assets import published_assets, stage_assets
from pdf_assets.orchestration.checks import expectations_check, failures_check, legibility_check
from pdf_assets.orchestration.io_manager import IO_MANAGER_KEY, io_manager_for
from pdf_assets.orchestration.jobs import S3_KEY, bucket_job, completion_job, spool_job
from pdf_assets.orchestration.partitions import document_partitions
from pdf_assets.orchestration.triggers import bucket_sensor, completion_schedule, spool_sensor
from pdf_assets.settings import Settings

IN_PROCESS = dg.in_process_executor


def build_definitions(
    settings: Settings | None = None,
    *,
    executor: dg.ExecutorDefinition | None = None,
    s3: S3Resource | None = None,
) -> dg.Definitions:
    """The assets, checks, jobs, sensors and resources, ready for `Definitions.merge`.

    The step brings its own worker processes, so `dagster.in_process_executor` suits it best. `s3` reads
    the watched bucket.
    """
    settings = settings or Settings()
    bucket, spool, completion = bucket_job(settings), spool_job(settings), completion_job(settings)
    return dg.Definitions(
        assets=[stage_assets(settings, document_partitions), published_assets(settings)],
        asset_checks=[failures_check(settings), legibility_check(settings), expectations_check(settings)],
        jobs=[bucket, spool, completion],
        sensors=[bucket_sensor(settings, bucket), spool_sensor(settings, spool)],
        schedules=[completion_schedule(completion)],
        resources={
            IO_MANAGER_KEY: io_manager_for(settings),
            S3_KEY: s3 or S3Resource(endpoint_url=settings.s3_endpoint_url),
        },
        executor=executor,
    )
