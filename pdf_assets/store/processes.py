"""Name this process, and tell whether one that was named is still there."""

import os
import socket

import psutil

_CLOCK_DRIFT_SECONDS = 60  # A process's time of birth is reckoned from the boot, which clock changes move.


def this_process() -> str:
    return f"{socket.gethostname()} {os.getpid()} {psutil.Process().create_time():.0f}"


def is_gone(process: str) -> bool:
    """Say whether a named process has ended, which for one of another machine is never known."""
    host, pid, born = process.rsplit(" ", 2)
    if host != socket.gethostname():
        return False
    try:
        is_another = abs(psutil.Process(int(pid)).create_time() - float(born)) > _CLOCK_DRIFT_SECONDS
    except psutil.NoSuchProcess:
        return True
    return is_another or not is_alive(int(pid))


def is_alive(pid: int) -> bool:
    """Say whether a process runs.

    A process that was killed stays listed until its parent asks after it, and some parents never do.
    """
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
