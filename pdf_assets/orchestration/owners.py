"""Close the runs whose process was killed. Dagster would count them as running for ever."""

import os
import socket
import time

import dagster as dg
import psutil

from pdf_assets.store.scratch import is_alive

OWNER_TAG = "pdf-assets/process"
UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
_UNCLAIMED_SECONDS = 600
_CLOCK_DRIFT_SECONDS = 60  # A process's time of birth is reckoned from the boot, which clock changes move.


def owner() -> str:
    return f"{socket.gethostname()} {os.getpid()} {psutil.Process().create_time():.0f}"


def claim(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    instance.add_run_tags(run.run_id, {OWNER_TAG: owner()})


def close_dead_runs(instance: dg.DagsterInstance, job_name: str | None = None) -> None:
    """Ours on this machine; and, of the given job, any that never got as far as its step."""
    statuses = [dg.DagsterRunStatus.NOT_STARTED, *UNDER_WAY]
    for record in instance.get_run_records(dg.RunsFilter(statuses=statuses)):
        run = record.dagster_run
        if tag := run.tags.get(OWNER_TAG):
            is_dead = _is_dead(*tag.rsplit(" ", 2))
        else:
            silence = time.time() - record.update_timestamp.timestamp()
            is_dead = run.job_name == job_name and silence > _UNCLAIMED_SECONDS
        if is_dead:
            instance.report_run_canceled(run, "Its process is gone. The next run goes on from there.")


def _is_dead(host: str, pid: str, born: str) -> bool:
    if host != socket.gethostname():
        return False
    try:
        is_another = abs(psutil.Process(int(pid)).create_time() - float(born)) > _CLOCK_DRIFT_SECONDS
    except psutil.NoSuchProcess:
        return True
    return is_another or not is_alive(int(pid))
