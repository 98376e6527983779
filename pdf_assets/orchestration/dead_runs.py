"""Close the runs whose process was killed. Dagster would count them as running for ever."""

import time

import dagster as dg

from pdf_assets.core.settings import Settings
from pdf_assets.store.locks import Locks

OWNER_TAG = "pdf-assets/process"
_BEGUN = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
_UNCLAIMED_SECONDS = 600


def owner(settings: Settings, run_id: str) -> str:
    """Name this process for a run's tag, with the run's id, because a run that repeats another inherits its
    tags.
    """
    return f"{Locks(settings).register_process()} {run_id}"


def claim(instance: dg.DagsterInstance, settings: Settings, run_id: str) -> None:
    instance.add_run_tags(run_id, {OWNER_TAG: owner(settings, run_id)})


def close_dead_runs(instance: dg.DagsterInstance, settings: Settings, job_name: str | None = None) -> int:
    """Close the runs whose process is dead, and those of the given job that never reached their step."""
    closed = 0
    for record in instance.get_run_records(dg.RunsFilter(statuses=_BEGUN)):
        process, _, run_id = record.dagster_run.tags.get(OWNER_TAG, "").rpartition(" ")
        if run_id == record.dagster_run.run_id:
            is_dead = Locks(settings).is_dead(process)
        else:
            silence = time.time() - record.update_timestamp.timestamp()
            is_dead = record.dagster_run.job_name == job_name and silence > _UNCLAIMED_SECONDS
        # It may have ended in good order since it was listed.
        if is_dead and (run := instance.get_run_by_id(record.dagster_run.run_id)) and not run.is_finished:
            is_retried = instance.run_retries_enabled and run.status != dg.DagsterRunStatus.CANCELING
            report = instance.report_run_failed if is_retried else instance.report_run_canceled
            report(run, "Its process is gone. The next run goes on from there.")
            closed += 1
    return closed


def is_busy(instance: dg.DagsterInstance, settings: Settings, job_name: str) -> bool:
    """Say whether the job has an unfinished run.

    One run at a time, so that what arrives meanwhile makes one batch.
    """
    close_dead_runs(instance, settings, job_name)
    unfinished = dg.RunsFilter(job_name=job_name, statuses=[dg.DagsterRunStatus.QUEUED, *_BEGUN])
    return bool(instance.get_runs(unfinished, limit=1))
