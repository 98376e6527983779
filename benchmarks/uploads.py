"""The upload spool: many small files beside bare durable writes, and the memory that a large one takes."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from http.client import HTTPConnection

import psutil

from benchmarks.measure import environment, timed
from pdf_assets_tests.project import Project

FILES, FILE_BYTES, CLIENTS = 3000, 100_000, 8


def spool(folder):
    project, padding = Project(folder), os.urandom(FILE_BYTES)
    env = environment(project.home) | {"PDF_ASSETS_SPOOL_MIN_FREE_PERCENT": "0"}

    def write(client):
        for number in range(client, FILES, CLIENTS):
            with (folder / f"{number}.bare").open("wb", buffering=0) as file:
                file.write(padding)
                os.fsync(file.fileno())

    def upload(client):
        _post(address, (b"%%PDF-1.4 %d" % number + padding for number in range(client, FILES, CLIENTS)))

    with ThreadPoolExecutor(CLIENTS) as threads:
        bare, _ = timed(lambda: list(threads.map(write, range(CLIENTS))))
        with project.serving("pdf-assets", "serve", env=env) as address:
            _post(address, [b"The first answer waits for the server to start."])
            ours, _ = timed(lambda: list(threads.map(upload, range(CLIENTS))))
        yield f"{FILES / ours:.0f} a second while runs go on, bare synced writes {FILES / bare:.0f} a second"

        with project.serving("pdf-assets", "serve", "--no-runs", env=env) as address:
            _post(address, [b"Likewise."])
            server = psutil.Process(project.server.pid)
            before = peak = server.memory_info().rss
            large = threads.submit(_post, address, [(padding * 10 for _ in range(1074))])
            while not wait([large], 0.01).done:
                peak = max(peak, server.memory_info().rss)
            large.result()
        yield f"an upload of 1 GB adds {(peak - before) / 2**20:.0f} MB"


def _post(address, bodies):
    connection = HTTPConnection(address.removeprefix("http://"))
    for body in bodies:
        connection.request("POST", "/spool", body)
        with connection.getresponse() as response:
            assert (response.status, response.read()) == (202, b"")
    connection.close()
