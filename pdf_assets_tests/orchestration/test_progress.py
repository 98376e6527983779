"""No input holds up the others, and none is given up for a fault that is not its own."""

import time
from contextlib import contextmanager

import pytest
import requests
from dagster_aws.s3 import S3Resource
from moto.server import ThreadedMotoServer

from pdf_assets import build_definitions
from pdf_assets.store.attempts import Attempts
from pdf_assets.store.buckets.s3 import s3_client
from pdf_assets_tests.orchestration.test_unattended import run, texts, tick
from pdf_assets_tests.pdfs import text_pdf
from pdf_assets_tests.servers import Bucket, http_server

pytestmark = pytest.mark.slow


@pytest.fixture
def moto_bucket(monkeypatch):
    """Unlike the real server of the other tests, moto has storage classes."""
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv(
        "PDF_ASSETS_S3_ENDPOINT_URL", url := f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    )
    yield Bucket(s3_client(url))
    server.stop()


@contextmanager
def refusing(bucket, codes):
    """A way to the bucket on which GetObject gives the error that `codes` has for a key."""

    def answer(request):
        if code := codes.get(request.path.rpartition("/")[2]):
            body = f"<Error><Code>{code}</Code></Error>".encode()
            request.reply(400 if code == "ExpiredToken" else 403, body)
        else:
            reply = requests.get(bucket.endpoint + request.path, headers=dict(request.headers))
            request.reply(reply.status_code, reply.content, ETag=reply.headers.get("ETag"))

    with http_server(answer) as url:
        yield S3Resource(endpoint_url=url)


def test_untried_inputs_come_first_and_each_backs_off_by_itself(project, monkeypatch):
    def take(*waiting):
        return Attempts(project.settings(documents_per_run=2), "job").take(waiting, str.lower)

    def due():
        return [key for key in "abcd" if Attempts(project.settings(), "job").is_due(key)]

    assert [take(*"aAbc"), take(*"abc"), take(*"abc"), due()] == [[*"aAb"], [*"ca"], [*"bc"], ["d"]]
    assert take(*"abcd") == ["d"]
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 61)
    assert due() == [*"abcd"]


def test_spooled_files_that_keep_failing_do_not_fill_every_batch(project):
    (scanner := project.folder / "scanner").write_text('#!/bin/sh\nfor f; do :; done\n! grep -q STUCK "$f"\n')
    scanner.chmod(0o755)
    for name in ("1", "2"):
        project.add(f"{name}.pdf", text_pdf(name) + b"STUCK")
    project.add("3.pdf", text_pdf("Later"))
    values = {"spool": project.inbox, "spool_quiet_seconds": 0, "documents_per_run": 2, "retries": 0}
    definitions = build_definitions(project.settings(clamav=str(scanner), **values))
    with project.instance() as instance:
        assert [run(definitions, "ingest_spool", instance).success for _ in range(3)] == [False] * 3
        assert not tick(definitions, "watch_spool", instance).run_requests
    assert (texts(project), sorted(path.name for path in project.inbox.iterdir())) == (
        {"Later"},
        ["1.pdf", "2.pdf"],
    )


def test_expired_credentials_break_the_run_and_refuse_nothing(project, moto_bucket):
    for key in "ab":
        moto_bucket.put(key, text_pdf(key))
    codes = dict.fromkeys("ab", "ExpiredToken")
    with refusing(moto_bucket, codes) as s3, project.instance() as instance:
        definitions = build_definitions(project.settings(bucket=moto_bucket.url()), s3=s3)
        assert not run(definitions, "ingest_bucket", instance).success
        assert project.store.refused.sources() == []
        codes.update(a="AccessDenied", b=None)
        assert (run(definitions, "ingest_bucket", instance).success, texts(project)) == (False, {"b"})
        codes.clear()
        assert (run(definitions, "ingest_bucket", instance).success, texts(project)) == (True, {"a", "b"})


def test_an_object_in_cold_storage_is_taken_once_it_is_restored(project, moto_bucket):
    client, place = moto_bucket.client, {"Bucket": moto_bucket.name, "Key": "cold.pdf"}
    client.put_object(**place, Body=text_pdf("Thawed"), StorageClass="GLACIER")
    for marker in ("box_$folder$", "box", "box/", "box/.bzEmpty"):
        moto_bucket.put(marker, b"")
    definitions = build_definitions(project.settings(bucket=moto_bucket.url()))
    with project.instance() as instance:
        assert not run(definitions, "ingest_bucket", instance).success
        [(error,)] = project.sql("SELECT error FROM sources")
        assert "cold storage" in error
        client.restore_object(**place, RestoreRequest={"Days": 1})
        assert tick(definitions, "watch_bucket", instance).run_requests
        assert run(definitions, "ingest_bucket", instance).success
    assert (texts(project), project.sql("SELECT name, error FROM sources")) == (
        {"Thawed"},
        [("cold.pdf", None)],
    )


def test_a_store_at_the_root_of_the_watched_bucket_hides_only_itself(project, bucket):
    names = ["a.pdf", "catalog/spring.pdf", "refused/claim.pdf", "aa/bb/cc/d.pdf"]
    for name in names:
        bucket.put(name, text_pdf(name))
    definitions = build_definitions(project.settings(bucket=bucket.url(), store_url=bucket.url()))
    with project.instance() as instance:
        assert run(definitions, "ingest_bucket", instance).success
        assert tick(definitions, "watch_bucket", instance).skip_message == "Nothing is waiting."
    assert texts(project) == set(names)
