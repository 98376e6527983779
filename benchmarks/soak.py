"""Kill `ingest`, `rebuild` and `forget` at seeded moments, run each again, and compare the catalogues."""

import multiprocessing
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.measure import environment
from pdf_assets.cli.main import main
from pdf_assets.core.deadline import process_tree
from pdf_assets_tests import pdfs
from pdf_assets_tests.convert.files import zip_of
from pdf_assets_tests.project import Project

KILLS = int(os.environ.get("KILLS", 200))
_CONTEXT = multiprocessing.get_context("forkserver")
# Forked after the imports, so that every moment is one at which something can be half done.
_CONTEXT.set_forkserver_preload(
    [__name__, "pdf_assets.cli.ingestion", "pdf_assets.orchestration.partition_sync"]
)


def _letters(project):
    for number in range(6):
        project.add(f"{number}.pdf", pdfs.text_pdf(f"Letter {number % 5} of 3 May 1963", "Second page"))
    project.add("long.pdf", pdfs.text_pdf(*(f"Page {number}" for number in range(70))))
    project.add("locked.pdf", pdfs.locked_pdf())


def _containers(project):
    def box(name):
        return zip_of({f"{name}-{n}.pdf": pdfs.text_pdf(f"Marmalade {name} {n}") for n in range(6)})

    project.add(
        "outer.zip", zip_of({"a.zip": box("a"), "b.zip": box("b"), "shared.pdf": pdfs.text_pdf("Both")})
    )
    project.add("other.zip", zip_of({"shared.pdf": pdfs.text_pdf("Both"), "empty.pdf": b""}))


def _ingested(project):
    _letters(project)
    _containers(project)
    _run(project, ["ingest", "in"])


def _edited(project):
    _ingested(project)
    project.add("1.pdf", pdfs.text_pdf("Edited"))
    (project.inbox / "outer.zip").unlink()


# What is prepared, and the command that is killed.
SCENES = {
    "ingest": (_letters, ["ingest", "in"]),
    "containers": (_containers, ["ingest", "in"]),
    "changes": (_edited, ["ingest", "in"]),
    "publish": (_ingested, ["rebuild"]),
    "forget": (_ingested, ["forget", "outer.zip", "2.pdf"]),
}


def kills(folder):
    passed, faults = Counter(), []
    for name, (prepare, command) in SCENES.items():
        (folder / name).mkdir()
        project, start = Project(folder / name), folder / name / "start"
        prepare(project)
        project.home.mkdir(exist_ok=True)
        shutil.copytree(project.home, start)
        started = time.monotonic()
        _run(project, command)
        seconds, expected = time.monotonic() - started, _state(project)
        for number in range(count := KILLS // len(SCENES)):
            rng = random.Random(f"{name} {number}")
            moment = seconds * (number + rng.random()) / count
            while not _is_killed(project, start, command, moment):  # A run that ended first does not count.
                moment *= rng.uniform(0.8, 1)
            _run(project, command)
            if (found := _state(project)) == expected:
                passed[name] += 1
            else:
                differing = [part for part in expected if found[part] != expected[part]]
                faults.append(f"{name} {number}, killed at {moment:.2f} s: other {', '.join(differing)}")
    total = passed.total() + len(faults)
    yield f"{passed.total()} of {total} kills ended in the same catalogue: {dict(passed)}"
    yield from faults
    if faults:
        raise SystemExit(1)


def _state(project):
    """The tables, and what else an interruption could leave different."""
    os.environ.pop("DAGSTER_HOME", None)  # Opening an instance sets it.
    with project.instance() as instance:
        partitions = sorted(instance.get_dynamic_partitions("documents"))
    run = partial(_run, project)
    return project.tables() | {
        "partitions": partitions,
        "exit code of verify": run(["verify"]),
        "hits": (run(["search", "marmalade or letter", "--format", "csv"]), sorted(_output(project))),
        "traces of the text": bool(project.holding(b"Marmalade")),
    }


def _output(project):
    return (project.folder / "output").read_text().splitlines()


def _is_killed(project, start, command, moment):
    shutil.rmtree(project.home)
    shutil.copytree(start, project.home)
    process = _start(project, command)
    process.join(moment)
    for victim in process_tree(process.pid) if process.is_alive() else ():
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    process.join()
    return process.exitcode == -signal.SIGKILL


def _run(project, command):
    (process := _start(project, command)).join()
    return process.exitcode


def _start(project, command):
    variables = environment(project.home) | {"PDF_ASSETS_WORKERS": "2"}
    (process := _CONTEXT.Process(target=_command, args=(project.folder, variables, command))).start()
    return process


def _command(folder, variables, command):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    with open("output", "wb") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    sys.argv = ["pdf-assets", *command]
    main()
