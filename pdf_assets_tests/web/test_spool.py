"""Uploads, with blobproc's routes."""

import hashlib
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests

from pdf_assets_tests.pdfs import text_pdf
from pdf_assets_tests.project import wait_for

pytestmark = pytest.mark.slow


def test_uploads_wait_in_blobprocs_layout_and_keep_every_origin(project):
    key = hashlib.sha1(data := text_pdf("Crawled")).hexdigest()
    with project.serving("pdf-assets", "serve", "--no-runs", env={"PDF_ASSETS_MAX_FILE_MB": "2"}) as site:
        first = requests.post(f"{site}/spool", data, headers={"X-BLOBPROC-URL": "http://a.example/x.pdf"})
        assert (first.status_code, first.text, first.headers["Location"]) == (202, "", f"{site}/spool/{key}")
        chunks = iter([data[:100], data[100:]])
        again = requests.put(f"{site}/spool", chunks, headers={"X-Heritrix-CURI": "http://b.example/y"})
        assert (again.status_code, again.headers["Location"]) == (202, f"/spool/{key}")
        requests.post(f"{site}/spool", text_pdf("Changed"), headers={"X-BLOBPROC-URL": "http://b.example/y"})
        requests.post(f"{site}/spool", text_pdf("Odd"), headers={"X-BLOBPROC-URL": "file:///no/such"})
        assert (project.home / "spool" / key[:2] / key[2:4] / key[4:]).read_bytes() == data

        for body in (bytes(3 << 20), iter([bytes(1 << 20)] * 3)):
            refused = requests.post(f"{site}/spool", body)
            assert (refused.status_code, refused.text) == (413, "file too large")
        assert requests.post(f"{site}/spool").status_code == 400
        assert requests.post(f"{site}/spool", b"x", headers={"Origin": "http://a.example"}).status_code == 403
        with socket.create_connection(("127.0.0.1", int(site.rpartition(":")[2]))) as cut_off:
            cut_off.sendall(b"POST /spool HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nhalf")

        listed = {
            entry["name"]: entry for entry in map(json.loads, requests.get(f"{site}/spool").iter_lines())
        }
        assert (len(listed), listed[key]["size"], listed[key]["url"]) == (3, len(data), f"{site}/spool/{key}")
        assert [requests.get(f"{site}/spool/{name}").status_code for name in (key, "0" * 40, "0")] == [
            200,
            404,
            400,
        ]
        assert set(requests.get(site, headers={"Accept": "application/json"}).json()) == {"id", "about"}

        project.cli("ingest", "--spool")
        assert requests.get(f"{site}/spool/{key}").status_code == 404
    assert project.sql(
        "SELECT uri, text FROM sources JOIN pages USING (content_hash) WHERE url = uri ORDER BY ALL"
    ) == [
        ("http://a.example/x.pdf", "Crawled"),
        ("http://b.example/y", "Changed"),
        ("http://b.example/y", "Crawled"),
    ]
    assert project.sql("SELECT metadata->>'origin' FROM sources WHERE url IS NULL") == [("file:///no/such",)]
    assert [path for path in (project.home / "spool").rglob("*") if path.is_file()] == []
    assert "Traceback" not in (project.folder / "server.log").read_text()


def test_a_low_disk_is_answered_with_429(project):
    with project.serving("pdf-assets", "serve", env={"PDF_ASSETS_SPOOL_MIN_FREE_PERCENT": "100"}) as site:
        reply = requests.post(f"{site}/spool", b"%PDF-")
    assert (reply.status_code, reply.text, reply.headers["Retry-After"]) == (
        429,
        "insufficient disk space",
        "60",
    )


def test_after_a_kill_under_load_every_accepted_upload_is_processed(project):
    accepted, files = [], {f"Upload {number}": text_pdf(f"Upload {number}") for number in range(600)}

    def upload(text):
        with suppress(requests.RequestException):
            if requests.post(f"{site}/spool", files[text]).status_code == 202:
                accepted.append(text)
            if len(accepted) > 120:
                project.server.kill()

    with project.serving("pdf-assets", "serve", "--no-runs") as site, ThreadPoolExecutor(8) as threads:
        list(threads.map(upload, files))
    assert 120 < len(accepted) < 600
    with project.serving("pdf-assets", "serve") as site:
        wait_for(lambda: not requests.get(f"{site}/spool").text)
    assert set(accepted) <= set(project.words().values())
    assert set(project.statuses().values()) == {"ok"}
