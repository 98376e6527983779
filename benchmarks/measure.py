"""Time a command and all the processes it starts."""

import os
import resource
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
CORE = "raw_pdf,split_pages,thumbnails,text,ocr,dates,page_stream"

DUMMY_AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Cost(NamedTuple):
    wall: float
    cpu: float


class Peak(NamedTuple):
    """Resident megabytes."""

    together: float
    worker: float
    unmapped: float  # Together, without the pages of files, which the system can take back.


def environment(home):
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("DAGSTER_", "PDF_ASSETS_"))
    }
    return kept | {"PDF_ASSETS_HOME": str(home)}


def cost(*command, home="unused"):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu()
    done = subprocess.run(command, env=environment(home), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        raise SystemExit(f"{command} exited {done.returncode}:\n{done.stderr.decode()}")
    return Cost(time.perf_counter() - started, cpu() - used)


def timed(function, *arguments, **keywords):
    """The seconds that the call took, and its result."""
    started = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - started, result


def peak_megabytes(*command, home, pause=0.02):
    process = psutil.Popen(
        command, env=environment(home), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peak = Peak(0, 0, 0)
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [own.memory_info() for own in (process, *process.children(recursive=True))]
            resident, mapped = [size.rss for size in sizes], sum(size.shared for size in sizes)
            now = sum(resident), max(resident[1:], default=0), sum(resident) - mapped
            peak = Peak(*map(max, peak, (size / 2**20 for size in now)))
        time.sleep(pause)
    if process.returncode not in (0, 3):
        raise SystemExit(f"{command} exited {process.returncode}")
    return peak
