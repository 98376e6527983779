"""A user's folder, with the ways in which tests act on it."""

import hashlib
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import psutil

from pdf_assets import Settings, StreamReader, document_partitions
from pdf_assets.catalog.connection import connect
from pdf_assets.catalog.publish import publish
from pdf_assets.intake.archive import archive
from pdf_assets.intake.folders import walk
from pdf_assets.orchestration.instance import open_instance
from pdf_assets.pipeline.batch import Batch
from pdf_assets.pipeline.plan import Plan
from pdf_assets.stages import STAGES
from pdf_assets.store.store import Store

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared" / "corpus"
BIN = Path(sys.executable).parent
STAGE_NAMES = [stage.name for stage in STAGES]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.inbox = folder / "in"
        self.inbox.mkdir(exist_ok=True)
        self.home = folder / "data"
        self.store = Store(self.home / "store")
        self.bin = BIN

    def add(self, name, data):
        """Put a file in the inbox, and return its content hash."""
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return hashlib.sha1(data).hexdigest()

    def settings(self, **values):
        return Settings(**{"home": self.home, "workers": 2, **values})

    def process(self, *, graph=STAGES, selected=None, deferred=(), force=False, retry=False, **values):
        """Everything that an ingest does but Dagster. Returns the names of the stages that ran."""
        settings = self.settings(**values)
        keys = {arrival.content_hash: None for arrival in archive(walk([self.inbox], settings), settings)}
        keys.pop(None, None)
        plan = Plan(settings, selected or [stage.name for stage in graph], deferred, force, retry, graph)
        with Batch(plan, [self.store.document(key) for key in keys]) as batch:
            while batch.wait(1):
                pass
        publish(settings, keys)
        results = (item for finished in batch.collect() for item in finished.results.items())
        return {name for name, result in results if result.attempt == plan.attempt}

    def start(self, program, *arguments, env=None, **options):
        environment = os.environ | {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"} | (env or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen([program, *map(str, arguments)], cwd=self.folder, env=environment, **pipes)

    def run(self, program, *arguments, code=0, env=None):
        process = self.start(program, *arguments, env=env)
        stdout, stderr = process.communicate(timeout=600)
        assert process.returncode == code, f"{stdout}\n{stderr[-6000:]}"
        return subprocess.CompletedProcess(arguments, code, stdout, stderr)

    @contextmanager
    def serving(self, program, *arguments, **options):
        """Run a server on a free port, yield its address once it answers, and end it and its children."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]

        def is_listening():
            assert server.poll() is None, (self.folder / "server.log").read_text()
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        with (self.folder / "server.log").open("w") as log:
            server = self.start(program, *arguments, "--port", port, stdout=log, stderr=log, **options)
            try:
                wait_for(is_listening)
                yield f"http://127.0.0.1:{port}"
            finally:
                with suppress(psutil.NoSuchProcess):
                    for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                        with suppress(psutil.NoSuchProcess):
                            process.kill()
                server.wait()

    def cli(self, *arguments, **options):
        return self.run("pdf-assets", *arguments, **options)

    def sql(self, query, *parameters):
        with connect(self.home / "catalog.duckdb") as catalog:
            return catalog.execute(query, parameters).fetchall()

    def instance(self):
        return open_instance(self.settings())

    def colours(self, asset, *keys):
        """What the UI shows for these partitions: MATERIALIZED, FAILED, IN_PROGRESS or None."""
        with self.instance() as instance:
            found = instance.get_status_by_partition(dg.AssetKey(asset), keys, document_partitions)
        return [found and found[key] and found[key].value for key in keys]

    def runs(self):
        with self.instance() as instance:
            return [run.status.value for run in reversed(instance.get_runs())]

    def materialize(self, *arguments, code=0, target=("-m", "pdf_assets.definitions")):
        env = {"DAGSTER_HOME": str(self.home / "dagster")}
        return self.run("dagster", "asset", "materialize", *target, *arguments, code=code, env=env)

    def register(self, *arguments):
        return self.cli("ingest", "--register-only", *arguments or ["in"]).stdout.split()

    def statuses(self):
        return dict(self.sql("SELECT name, status FROM documents"))

    def texts(self, content_hash):
        rows = self.sql("SELECT text FROM pages WHERE content_hash = ? ORDER BY page", content_hash)
        return [text for (text,) in rows]

    def stream(self, content_hash, name="page_stream"):
        """The pages and the footer's text."""
        with (self.store.document(content_hash).path / f"{name}.frames").open("rb") as file:
            reader = StreamReader(file)
            return list(reader), reader.error
