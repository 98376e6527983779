"""`tei`, against a stand-in that gives GROBID's documented replies."""

import email
import os
import threading

import pypdfium2
import pytest

from deploy.servers import free_ports
from pdf_assets import build_definitions
from pdf_assets_tests.orchestration.test_unattended import run, texts, tick
from pdf_assets_tests.pdfs import scan_pdf, text_pdf
from pdf_assets_tests.project import wait_for
from pdf_assets_tests.servers import http_server

pytestmark = pytest.mark.slow


def tei(text):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text>{text}</text></TEI>'.encode()


def form_of(request):
    body = request.rfile.read(int(request.headers["Content-Length"]))
    parts = email.message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + body)
    return {
        p.get_param("name", header="Content-Disposition"): p.get_payload(decode=True)
        for p in parts.get_payload()
    }


def test_only_tei_is_stored(project):
    replies = {
        "Busy": [(503, b""), (503, b""), (200, tei("Busy"))],
        "Scanned": [(200, tei("Scanned"))],
        "Nothing": [(204, b"")],
        "Blocks": [(500, b"[NO_BLOCKS] PDF parsing resulted in empty content")],
        "Proxy": [(200, b"<html>Sign in</html>")] * 3,
        "Cut": [(200, tei("Cut")[:-3])] * 3,
    }
    keys = {text: project.add(text, (scan_pdf if text == "Scanned" else text_pdf)(text)) for text in replies}
    project.add("Large", text_pdf(*["Large"] * 400))

    def answer(request):
        form = form_of(request)
        assert (request.path, form["consolidateHeader"]) == ("/api/processFulltextDocument", b"0")
        with pdfium:
            text = pypdfium2.PdfDocument(form["input"])[0].get_textpage().get_text_range().strip()
        request.reply(*replies[text].pop(0))

    pdfium = threading.Lock()
    with http_server(answer) as url:
        project.process(grobid_url=url, max_grobid_mb=0.1)
    stored = {file.parent.name: file.read_bytes() for file in project.home.rglob("*.tei.xml")}
    assert stored == {keys[text]: tei(text) for text in ("Busy", "Scanned")}
    failed = "SELECT name, stage, is_lasting FROM stage_results r JOIN documents USING (content_hash) "
    assert project.sql(failed + "WHERE r.error IS NOT NULL ORDER BY 1") == [
        ("Blocks", "tei", True),
        ("Cut", "tei", False),
        ("Large", "tei", True),
        ("Proxy", "tei", False),
    ]
    assert not any(replies.values())


def test_a_slow_grobid_holds_up_nothing_else(project):
    keys, may_answer = [project.add(f"{n}.pdf", text_pdf(f"Paper {n}")) for n in range(6)], threading.Event()

    def answer(request):
        form_of(request)
        may_answer.wait(120)
        request.reply(200, tei(""))

    with http_server(answer) as url:
        ingest = project.start(
            "pdf-assets",
            "ingest",
            "in",
            env={"PDF_ASSETS_GROBID_URL": url, "PDF_ASSETS_DOCUMENTS_PER_RUN": "4"},
        )
        wait_for(lambda: len(texts(project)) == 6)
        assert (project.colours("page_stream", *keys), ingest.poll()) == (["MATERIALIZED"] * 6, None)
        may_answer.set()
        assert "0 failed" in ingest.communicate(timeout=120)[0]
    assert project.colours("tei", *keys) == ["MATERIALIZED"] * 6


def test_an_absent_grobid_fails_its_own_asset_until_it_is_back(project):
    key = project.add("a.pdf", text_pdf("Paper"))
    os.environ.update(PDF_ASSETS_SPOOL=str(project.inbox), PDF_ASSETS_SPOOL_QUIET_SECONDS="0")
    definitions = build_definitions(project.settings(grobid_url=f"http://127.0.0.1:{free_ports(1)[0]}"))
    with project.instance() as instance:
        assert run(definitions, "ingest_spool", instance).success
        assert (texts(project), list(project.inbox.iterdir())) == ({"Paper"}, [])
        assert not run(definitions, "call_services", instance).success
        assert project.colours("tei", key) + project.colours("text", key) == ["FAILED", "MATERIALIZED"]

        with http_server(lambda request: (form_of(request), request.reply(200, tei("Back")))) as url:
            definitions = build_definitions(project.settings(grobid_url=url))
            assert tick(definitions, "watch_services", instance).run_requests
            assert run(definitions, "call_services", instance).success
        assert tick(definitions, "watch_services", instance).skip_message == "Nothing is waiting."
