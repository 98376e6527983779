"""A time limit for other processes that does not count the time they spend waiting for a busy machine."""

import sys
from collections.abc import Iterable
from contextlib import suppress

import psutil

_KEPT_WAITING = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP, psutil.STATUS_STOPPED)
_LEAST_SHARE = 1 / 30  # So that a process that never gets its turn, as on a dead mount, still times out.


class Deadline:
    """Tells when processes have had their time.

    Time counts in full while the processes sleep. While they could run, only the CPU that they got does.

    The caller polls and reports each interval, so suspending the caller too (Ctrl-Z) times nothing out.
    """

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._cpu_seconds: dict[int, float] = {}

    def has_passed(self, interval: float, processes: Iterable[psutil.Process]) -> bool:
        used, is_kept_waiting = 0.0, False
        for process in processes:
            with suppress(psutil.Error):
                total = sum(process.cpu_times()[:2])
                used += total - self._cpu_seconds.get(process.pid, total)
                self._cpu_seconds[process.pid] = total
                is_kept_waiting = is_kept_waiting or _is_kept_waiting(process)
        self._left -= min(interval, max(used, _LEAST_SHARE * interval)) if is_kept_waiting else interval
        return self._left < 0


def process_tree(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    return []


def _is_kept_waiting(process: psutil.Process) -> bool:
    # Linux gives the state of the main thread alone, which may be waiting for another.
    threads = (psutil.Process(t.id) for t in process.threads()) if sys.platform == "linux" else [process]
    return any(thread.status() in _KEPT_WAITING for thread in threads)
