"""Start the Dagster runs for what the server has taken in, so that it needs no daemon beside it."""

import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from pdf_assets.duties import Duty
from pdf_assets.settings import Settings
from pdf_assets.store.attempts import wait_seconds

_STOP_SECONDS = 10


class Runner:
    """One run at a time, in its own process. It keeps no list: the spool and the store say what waits."""

    def __init__(self, settings: Settings, duty: Duty[Any]) -> None:
        self._settings, self._duty = settings, duty
        self._is_woken, self._is_stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_watch)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._is_stopping.set()
        self.wake()
        self._thread.join()

    def wake(self) -> None:
        self._is_woken.set()

    def _keep_watch(self) -> None:
        last, tries, next_try = None, 0, 0.0
        while not self._is_stopping.is_set():
            self._is_woken.clear()
            try:
                if (waiting := self._duty.due(self._settings)) != last:
                    last, tries, next_try = waiting, 0, 0
                if waiting and time.monotonic() >= next_try:
                    self._run()
                    next_try = time.monotonic() + wait_seconds(self._settings, tries)
                    tries += 1
                    continue
            except Exception as error:
                logging.getLogger(__name__).error("%s: %s", self._duty.job, error)
            self._is_woken.wait(self._settings.sensor_seconds)

    def _run(self) -> None:
        command = [sys.executable, "-P", "-m", "pdf_assets.orchestration.launch", self._duty.job]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
            while process.poll() is None and not self._is_stopping.wait(0.1):
                pass
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            process.kill()
