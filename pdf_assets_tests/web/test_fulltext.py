"""The fulltext API, with the runs that the server starts."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from pdf_assets_tests.pdfs import locked_pdf, scan_pdf, text_pdf
from pdf_assets_tests.project import wait_for

pytestmark = pytest.mark.slow


def ask(url, method="GET", **options):
    """The status, where it points, and the JSON."""
    reply = requests.request(method, url, allow_redirects=False, **options)
    return reply.status_code, reply.headers.get("Location"), reply.json()


def finished(url, **options):
    def record():
        said = requests.get(f"{url}/status", **options).json()
        return said["status"] != "in_progress" and said

    return wait_for(record)


def test_the_life_of_an_extraction(project, repository):
    old, new = "/arxiv/alg-geom/9204001v2", "/arxiv/1802.00125"
    repository.files = {
        "/pdf/alg-geom/9204001v2": [b"<html>Compiling</html>", scan_pdf("Curves in Fig. 2 hold")],
        "/pdf/1802.00125": [locked_pdf(), text_pdf("Unlocked at last")],
    }
    repository.is_open.clear()
    with project.serving("pdf-assets", "serve") as site, ThreadPoolExecutor(8) as threads:
        assert ask(f"{site}/status") == (200, None, {"storage": True, "extractor": True})
        assert ask(f"{site}{old}/status") == (404, None, {"reason": "No such task"})
        assert ask(f"{site}/arxiv/0000.00000", "POST") == (404, None, {"reason": "No such document"})
        assert ask(f"{site}/arxiv/0000.00000") == (404, None, {"reason": "No such extraction"})
        assert sorted(threads.map(lambda _: ask(site + old, "POST"), range(8)), key=lambda a: a[0]) == [
            (202, f"{old}/status", {"reason": "fulltext extraction in process"}),
            *[(303, f"{old}/status", {"reason": "extraction in progress"})] * 7,
        ]
        assert ask(site + old) == (303, f"{old}/status", {"status": "in_progress"})
        assert ask(f"{site}{old}/status")[2]["status"] == "in_progress"
        repository.is_open.set()

        record = finished(site + old)
        assert record.pop("started") < record.pop("ended")
        assert record == {
            "identifier": "alg-geom/9204001v2",
            "version": "1.0",
            "bucket": "arxiv",
            "status": "succeeded",
            "owner": None,
            "task_id": "arxiv::alg-geom/9204001v2::1.0",
            "exception": None,
            "content": "Curves in Fig. 2 hold\n\f",
        }
        wait_for(lambda: project.runs() == ["SUCCESS"])
        assert len(repository.downloads("/pdf/alg-geom/9204001v2")) == 2
        assert ask(site + old, "POST") == (303, old, {"reason": "extraction already complete"})
        assert (
            requests.get(f"{site}{old}/format/psv", headers={"Accept": "text/plain"}).text
            == "curves in figure hold"
        )
        assert ask(f"{site}{old}/format/xml")[::2] == (404, {"reason": "Unsupported format"})
        assert ask(site + old, headers={"Accept": "image/png"})[0] == 406

        assert ask(site + new)[:2] == (202, f"{new}/status")
        assert "password-protected" in finished(site + new)["reason"]
        assert ask(site + new)[2]["status"] == "failed"
        assert ask(site + new, "POST", json={"force": True})[0] == 202
        assert finished(site + new)["content"] == "Unlocked at last\n\f"

    with project.serving("pdf-assets", "serve", env={"PDF_ASSETS_FULLTEXT_VERSION": "1.10"}) as site:
        assert ask(f"{site}{new}/version/0.3")[0] == 404
        assert ask(site + new)[0] == 202
        assert finished(site + new)["version"] == "1.10"
        assert ask(f"{site}{new}/version/1.0/format/psv")[2]["content"] == "unlocked at last"
        assert ask(f"{site}{new}/version/1.0/status")[:2] == (303, f"{new}/version/1.0")


def test_no_placeholder_outlasts_a_killed_server(project, repository):
    repository.files = {"/pdf/1": text_pdf("Fetched"), "/pdf/2": text_pdf("Cut off")}
    with project.serving("pdf-assets", "serve", "--no-runs") as site:
        assert ask(f"{site}/arxiv/1", "POST")[0] == 202
        wait_for(lambda: list(project.home.glob("store/fulltext/open/*")))
        repository.is_open.clear()
        assert ask(f"{site}/arxiv/2", "POST")[0] == 202
    repository.is_open.set()
    with project.serving("pdf-assets", "serve") as site:
        assert ask(f"{site}/arxiv/2")[0] == 202
        assert [finished(f"{site}/arxiv/{n}")["content"] for n in "12"] == ["Fetched\n\f", "Cut off\n\f"]


def test_any_document_that_is_held(project):
    done = project.add("done.pdf", text_pdf("Extraordinary"))
    project.process()
    waiting = project.add("waiting.pdf", text_pdf("Only archived"))
    project.archive()
    with project.serving("pdf-assets", "serve") as site:
        assert ask(f"{site}/documents/{done}/format/psv")[2]["content"] == "extraordinary"
        stream = requests.get(f"{site}/documents/{done}/page-stream").content
        assert stream == (project.path(done) / "page_stream.frames").read_bytes()
        assert ask(f"{site}/documents/{waiting}")[0] == 202
        assert finished(f"{site}/documents/{waiting}")["content"] == "Only archived\n\f"
        project.cli("forget", done)
        assert ask(f"{site}/documents/{done}")[0] == 404
    assert project.holding(b"xtraordinary") == []
