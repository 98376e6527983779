"""Run `pdf-assets` in a process of its own, forked from one that has spent the seconds on imports already."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from pdf_assets.cli.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "pdf_assets.cli.ingestion", "pdf_assets.store.buckets.s3"])


def run_command(arguments, folder, environment):
    """The exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as name:
        outputs = [Path(name, "stdout"), Path(name, "stderr")]
        process = _CONTEXT.Process(target=_command, args=(arguments, folder, environment, outputs))
        process.start()
        process.join(600)
        process.kill()
        return process.exitcode, *(output.read_text() for output in outputs)


def _command(arguments, folder, environment, outputs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, output in enumerate(outputs, start=1):
        with output.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = ["pdf-assets", *arguments]
    main()
