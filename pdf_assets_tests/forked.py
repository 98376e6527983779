"""Fork `pdf-assets` and its workers from a process that has spent the seconds on imports already."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from pathlib import Path

from pdf_assets.cli.main import main
from pdf_assets.workers import child, worker

_PRELOADED = (
    "cli.ingestion",
    "engines.analysis.dates.scan",
    "engines.convert.conversion",
    "engines.convert.formats",
    "engines.layout.document",
    "engines.text_layer.covered",
    "store.buckets.s3",
)
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, *(f"pdf_assets.{name}" for name in _PRELOADED)])


class ForkedWorker:
    """Stands in for `worker.start_process`, and for the `Popen` that it gives."""

    def __init__(self, *descriptors):
        ends = [Connection(os.dup(descriptor)) for descriptor in descriptors]
        process = _CONTEXT.Process(target=_work, args=(ends, os.environ | worker.ENVIRONMENT))
        # Not `start`, which would poll the other threads' processes.
        self._popen, self._lock = process._Popen(process), threading.Lock()
        self.pid, self.kill = self._popen.pid, self._popen.kill
        for end in ends:
            end.close()

    def wait(self):
        with self._lock:
            return self._popen.wait()


def _work(ends, environment):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _set_environment(environment)
    connection, heartbeat, stderr = (os.dup(end.fileno()) for end in ends)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(stderr, 2)
    child.serve(connection, heartbeat, os.getppid())


def _set_environment(environment):
    os.environ.clear()
    os.environ.update(environment)


def run_command(arguments, folder, environment):
    """The exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as name:
        outputs = [Path(name, "stdout"), Path(name, "stderr")]
        process = _CONTEXT.Process(
            target=_command, args=(arguments, folder, environment, outputs, worker.start_process)
        )
        process.start()
        process.join(600)
        process.kill()
        return process.exitcode, *(output.read_text() for output in outputs)


def _command(arguments, folder, environment, outputs, start_worker):
    os.chdir(folder)
    _set_environment(environment)
    worker.start_process = start_worker
    forkserver._forkserver.ensure_running = lambda: None  # Or it would start a server of its own.
    for descriptor, output in enumerate(outputs, start=1):
        with output.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = ["pdf-assets", *arguments]
    main()
