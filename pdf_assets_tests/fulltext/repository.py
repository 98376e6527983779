"""A stand-in for the repository of e-prints and submissions."""

import os
import threading
from contextlib import contextmanager

from pdf_assets_tests.servers import http_server


class Repository:
    def __init__(self):
        self.files, self.owners, self.requests = {}, {}, []
        self.is_open = threading.Event()  # Downloads wait for it.
        self.is_open.set()

    def downloads(self, path):
        return [request for request in self.requests if request[:2] == ("GET", path)]

    def answer(self, request):
        """A list of bodies or statuses is given out in turn."""
        self.requests.append((request.command, request.path, request.headers["Authorization"]))
        key = request.path.removesuffix("/content")
        if key not in self.files:
            return request.reply(404)
        if request.command == "HEAD":
            return request.reply(ARXIV_OWNER=self.owners.get(key))
        self.is_open.wait(120)
        body = self.files[key]
        if isinstance(body, list):
            body = body.pop(0) if body[1:] else body[0]
        return request.reply(body) if isinstance(body, int) else request.reply(200, body)


@contextmanager
def serving_repository():
    with http_server((repository := Repository()).answer) as url:
        os.environ["PDF_ASSETS_EPRINT_URL"] = f"{url}/pdf/{{id}}"
        os.environ["PDF_ASSETS_SUBMISSION_URL"] = f"{url}/preview/{{source_id}}/{{checksum}}"
        yield repository
        repository.is_open.set()
