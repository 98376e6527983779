"""Outside programs, which neither outlive the worker nor run past their deadline."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from pdf_assets.core.deadline import Deadline, process_tree
from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.convert.base import Task, refuse_too_much_text

_POLL_SECONDS = 0.2

Process = subprocess.Popen[bytes]


def find(names: Sequence[str], package: str) -> str:
    for path in filter(None, map(shutil.which, names)):
        return path
    raise DocumentError(f"Install {package} to open it, then run `pdf-assets retry`.", "unsupported")


def start(
    command: Sequence[str], log: IO[bytes], remove: str = "", output: IO[bytes] | None = None
) -> Process:
    supervisor = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py")), remove]
    return subprocess.Popen(
        [*supervisor, *command],
        stdin=subprocess.PIPE,
        stdout=output or log,
        stderr=log,
        start_new_session=True,
    )


def output_of(task: Task, command: Sequence[str]) -> bytes:
    """Run a program to its end, and return what it printed. Raises `DocumentError` if it fails."""
    name = Path(command[0]).name
    with tempfile.TemporaryFile(dir=task.folder) as log, tempfile.TemporaryFile(dir=task.folder) as output:
        process = start(command, log, output=output)
        try:
            wait(task, name, process, partial(has_ended, process))
        finally:
            stop(process)
        log.seek(0)
        if process.returncode:
            said = " ".join(log.read(300).decode(errors="replace").split())
            raise DocumentError(f"{name} could not read it: {said}", "damaged")
        refuse_too_much_text(output.seek(0, 2))
        output.seek(0)
        return output.read()


def stop(process: Process) -> None:
    process.communicate()


def wait(task: Task, program: str, process: Process, is_done: Callable[[float], bool]) -> None:
    """Wait for work that `process` or its children do. `is_done` may block for the seconds it is given."""
    deadline = Deadline(seconds := task.settings.max_convert_seconds)
    while not is_done(_POLL_SECONDS):
        task.tick()
        if deadline.has_passed(_POLL_SECONDS, process_tree(process.pid)):
            raise DocumentError(f"{program} took over {seconds:g} s (max_convert_seconds).", "timeout")


def has_ended(process: Process, seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True
