"""Downloads, from a server on loopback."""

import threading
import time
from collections import Counter

from deploy.servers import free_ports
from pdf_assets.intake.archive import Intake
from pdf_assets.intake.urls import url_source
from pdf_assets.search.publish import publish
from pdf_assets_tests import pdfs
from pdf_assets_tests.servers import http_server

PDF = pdfs.text_pdf("Downloaded")


def download(project, address, *paths, **values):
    settings = project.settings(**values)
    arrivals = list(Intake(settings).archive(url_source(f"{address}/{path}") for path in paths))
    publish(settings)
    return {a.source.uri.removeprefix(f"{address}/"): a.source.error or a.source.name for a in arrivals}


def test_transient_faults_are_retried_and_permanent_ones_are_not(project):
    asked = Counter()

    def answer(request):
        asked[path := request.path[1:]] += 1
        if path in ("404", "503") or (path == "busy" and asked[path] < 3):
            request.reply(404 if path == "404" else 503, b"<html>Sorry</html>")
        elif path == "cut" and asked[path] == 1:
            request.reply(200, PDF[:100], Content_Length=len(PDF))
        elif path == "moved":
            request.reply(302, Location="/named")
        else:
            name = "attachment; filename*=UTF-8''..%2Fr%C3%A9sum%C3%A9.pdf" if path == "named" else None
            request.reply(200, PDF, Content_Disposition=name)

    with http_server(answer) as address:
        expected = {
            "404": "The server answered 404 Not Found.",
            "503": "The server answered 503 Service Unavailable.",
            "busy": "busy",
            "cut": "cut",
            "moved": "résumé.pdf",
            "a%20b.pdf?x=1": "a b.pdf",
        }
        assert download(project, address, *expected) == expected
        assert [asked[path] for path in ("404", "503", "busy", "cut")] == [1, 3, 3, 2]
        assert project.sql(
            "SELECT count(*), count(content_hash), count(DISTINCT content_hash) FROM sources"
        ) == [(6, 4, 1)]
        asked.clear()
        assert download(project, address, *expected) == expected
        assert set(asked) == {"404", "503"}


def test_the_size_cap_and_the_timeouts(project):
    def answer(request):
        if request.path == "/announced":
            request.reply(200, Content_Length=10**12)
            return
        if request.path != "/silent":
            request.reply(200, Content_Length=None)
        for _ in range(1000):
            request.wfile.write({"/endless": b"x" * 100_000, "/trickle": b"x", "/silent": b""}[request.path])
            time.sleep(0.005)

    limits = {"max_file_mb": 1, "download_seconds": 0.5, "retries": 0}
    with http_server(answer) as address:
        errors = download(project, address, "announced", "endless", "trickle", "silent", **limits)
    assert errors["announced"].startswith("It is too large: 953,674.3 MB")
    assert errors["endless"].startswith("It is too large: over 1.")
    assert errors["trickle"] == "The download stalled for 0.5 s (download_seconds)."
    assert errors["silent"] == "The download failed: timed out."
    nobody = f"http://127.0.0.1:{free_ports(1)[0]}"
    assert download(project, nobody, "a") == {"a": "The download failed: Connection refused."}
    assert not list(project.store.scratch.folder.iterdir())


def test_a_host_is_asked_for_only_so_much_at_once(project):
    lock, at_once = threading.Lock(), [0]

    def answer(request):
        for step in (1, -1):
            with lock:
                at_once.append(at_once[-1] + step)
            time.sleep(0.2 * (step > 0))
        request.reply(200, PDF)

    with http_server(answer) as address:
        download(project, address, *map(str, range(9)), downloads_per_host=3)
    assert max(at_once) == 3
