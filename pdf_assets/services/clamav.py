"""Have ClamAV look at a file before anything parses it."""

import shlex
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pdf_assets.errors import DocumentError, RunError

_CLEAN = 0


def scan(command: str, path: Path, seconds: float, tick: Callable[[], None]) -> None:
    """`command` is `clamscan` or `clamdscan`, with options. Raises unless it says that the file is clean."""
    arguments = [*shlex.split(command), "--no-summary", "--infected", str(path)]
    try:
        process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise RunError(f"{arguments[0]} cannot be run: {error.strerror}. Check the setting clamav.") from None
    with process:
        said = _wait(process, seconds, tick).replace(f"{path}: ", "").strip().splitlines()
    if process.returncode == _CLEAN:
        return
    if found := [line.removesuffix(" FOUND") for line in said if line.endswith(" FOUND")]:
        raise DocumentError(f"ClamAV found {found[0]} in it, so it was not opened.", "infected")
    cause = said[0] if said else f"exit code {process.returncode}"
    raise DocumentError(f"ClamAV could not scan it, so it was not opened: {cause}", is_lasting=False)


def _wait(process: "subprocess.Popen[bytes]", seconds: float, tick: Callable[[], None]) -> str:
    # The deadline is kept here, because killing the worker would leave the scanner running.
    for _ in range(max(1, round(2 * seconds))):
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.5)[0].decode(errors="replace")
        tick()
    process.kill()
    raise DocumentError(
        f"ClamAV took over {seconds:g} s (max_page_seconds), so it was not opened.", "timeout"
    )
