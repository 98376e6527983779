"""Google Cloud Storage as a source and as a target, on an emulator."""

import hashlib
import os

import dagster as dg
import pytest

from pdf_assets import build_definitions
from pdf_assets.core.errors import OutageError
from pdf_assets.store.buckets import buckets_at
from pdf_assets.store.buckets.base import AccessError, Address, ObjectRefusedError
from pdf_assets_tests import pdfs
from pdf_assets_tests.orchestration.test_unattended import run
from pdf_assets_tests.servers import http_server


def test_a_bucket_is_ingested_watched_and_exported_to(project, google_bucket):
    bucket, first = google_bucket, pdfs.text_pdf("Walrus")
    bucket.put("in/box 1/a#?%20ü.pdf", first)
    bucket.put("inside/not.pdf", pdfs.text_pdf("Beside"))
    project.cli("ingest", bucket.url("in"))
    assert project.sql("SELECT uri, path FROM sources") == [
        (bucket.url("in/box 1/a#?%20ü.pdf"), "box 1/a#?%20ü.pdf")
    ]

    bucket.delete("in/box 1/a#?%20ü.pdf")
    bucket.put("in/b.pdf", pdfs.text_pdf("Narwhal"))
    definitions = build_definitions(project.settings(bucket=bucket.url("in")))
    with project.instance() as instance:

        def tick():
            context = dg.build_sensor_context(instance=instance, resources=definitions.resources)
            return definitions.resolve_sensor_def("watch_bucket").evaluate_tick(context).run_requests

        assert tick()
        assert run(definitions, "ingest_bucket", instance).success
        assert not tick()
    assert project.sql("SELECT name FROM sources WHERE is_current") == [("b.pdf",)]

    project.cli("export", "blobproc", bucket.url("out"))
    key = hashlib.sha1(first).hexdigest()
    assert bucket.get(f"out/sandcrawler/text/{key[:2]}/{key[2:4]}/{key}.txt") == b"Walrus\n\f"
    assert "NoSuchBucket" in project.cli("export", "blobproc", "gs://no-such-bucket/out", code=1).stderr


@pytest.mark.parametrize(
    ("status", "kind"), [(401, AccessError), (403, ObjectRefusedError), (412, OutageError)]
)
def test_an_error_names_the_object(status, kind):
    with http_server(lambda request: request.reply(status, b"{}")) as address:
        os.environ["STORAGE_EMULATOR_HOST"] = address
        with pytest.raises(kind, match="gs://papers/a"):
            buckets_at("gs://", None).read_range(Address.parse("gs://papers/a"), "1", 0, 5)
