"""In a bucket, a run's requests and uploads follow what changed, and nothing is lost by that."""

import json
import os
import random
from contextlib import closing, nullcontext, suppress
from itertools import count

import pytest

from pdf_assets.core.errors import OutageError
from pdf_assets.orchestration.launch import launch
from pdf_assets.search.publish import publish
from pdf_assets.store.buckets import buckets_at, scan
from pdf_assets.store.buckets.base import Address
from pdf_assets.store.buckets.s3 import S3Buckets
from pdf_assets.store.listings import Listings, remembering
from pdf_assets.store.records import StageResult
from pdf_assets_tests import pdfs
from pdf_assets_tests.convert.files import zip_of
from pdf_assets_tests.project import Project
from pdf_assets_tests.servers import Relay


@pytest.fixture
def relay(bucket):
    """The store is in the bucket, behind a relay that counts."""
    with closing(Relay(bucket.endpoint)) as relay:
        os.environ.update(PDF_ASSETS_STORE_URL=bucket.url("store"), PDF_ASSETS_S3_ENDPOINT_URL=relay.endpoint)
        yield relay


def spent(relay, action, *arguments):
    relay.requests, relay.bytes_sent = [], 0
    action(*arguments)
    return relay.requests, relay.bytes_sent


def keys_in(bucket, prefix="store/"):
    return [
        e.key.removeprefix(prefix)
        for e in S3Buckets(bucket.client).entries(Address("s3", bucket.name, prefix))
    ]


def other_machine(project, name="other"):
    (project.folder / name).mkdir()
    return Project(project.folder / name)


def test_requests_and_uploads_follow_what_changed(project, relay):
    def one_more(name, data):
        project.add(name, data)
        return spent(relay, project.cli, "ingest", "in")

    one_more("first.pdf", pdfs.text_pdf("The first"))
    _, early = one_more("second.pdf", pdfs.text_pdf("The second"))
    for number in range(198):
        project.add(f"{number}.pdf", pdfs.text_pdf(f"Number {number}"))
    project.cli("ingest", "in")
    assert len(spent(relay, project.cli, "ingest", "in")[0]) <= 2
    assert len(spent(relay, project.cli, "ingest")[0]) <= 2
    assert len(spent(relay, launch, project.settings(), "complete_documents")[0]) <= 2
    requests, late = one_more("third.pdf", pdfs.text_pdf("The walrus"))
    assert len(requests) <= 25
    assert late < 1.1 * early
    project.add("scan.pdf", pdfs.scan_pdf("Harbour office"))
    assert len(spent(relay, project.cli, "ingest", "in/scan.pdf")[0]) <= 25
    assert project.found("walrus OR harbour") == [("scan.pdf", 1), ("third.pdf", 1)]


@pytest.mark.parametrize("partition_by", ["document", "prefix"])
def test_a_materialization_with_nothing_to_do_lists_the_store_once(project, relay, partition_by):
    os.environ.update(PDF_ASSETS_PARTITION_BY=partition_by, PDF_ASSETS_PROFILE="lean")
    for number in range(100):
        project.add(f"{number}.pdf", pdfs.text_pdf(f"Number {number}"))
    [span] = project.register()
    project.cli("ingest")
    requests, _ = spent(relay, project.materialize, "--select", "text,catalog", "--partition-range", span)
    assert len(requests) == 1


def test_another_machine_follows_each_change_without_a_download(project, relay, bucket):
    project.add("a.pdf", pdfs.text_pdf("The first"))
    project.cli("ingest", "in")
    reader = other_machine(project)
    assert reader.found("first") == [("a.pdf", 1)]
    secret = project.add("box.zip", zip_of({"b.pdf": pdfs.text_pdf("The walrus")}))
    project.cli("ingest", "in")
    project.add("a.pdf", pdfs.text_pdf("Replaced"))
    project.cli("ingest", "in", "--collection", "harbour")
    relay.requests = []
    assert reader.found("walrus") == [("b.pdf", 1)]
    assert not [request for request in relay.requests if "duckdb" in request or not request.startswith("GET")]
    newcomer = other_machine(project, "newcomer")
    newcomer.cli("status")
    assert reader.tables() == newcomer.tables() == project.tables()

    project.cli("forget", secret)
    assert [key for key in keys_in(bucket) if key.startswith("catalog/")] == ["catalog/catalog.duckdb"]
    assert reader.found("walrus") == []
    assert not project.holding(b"walrus")
    assert not [file for file in reader.holding(b"walrus") if "search-index" not in file]


def test_a_corrupt_note_is_named_and_a_rebuild_mends_it(project, relay, bucket):
    for name in "ab":
        project.add(f"{name}.pdf", pdfs.text_pdf(name))
        project.process()
    [note] = [key for key in keys_in(bucket) if "change-" in key]
    bucket.put(f"store/{note}", b"{")
    other = other_machine(project)
    assert f"{note} is corrupt" in other.cli("status", code=1).stderr
    other.cli("rebuild")
    assert other.statuses() == {"a.pdf": "ok", "b.pdf": "ok"}


def test_damage_in_the_bucket_is_still_noticed(project, relay, bucket):
    keys = [project.add(f"{number}.pdf", pdfs.text_pdf(f"Text {number}")) for number in range(3)]
    project.cli("ingest", "in")
    folders = [Address.parse(project.store.document(key).location()).key for key in keys]
    bucket.delete(f"{folders[0]}/original.json")
    bucket.put(f"{folders[1]}/results.zip", b"PK")
    bucket.delete(f"{folders[2]}/page_stream.frames")
    found = map(json.loads, project.cli("verify", "--format", "json", code=3).stdout.splitlines())
    assert {(fault["name"], fault["file"].rpartition("/")[2]) for fault in found} >= {
        ("0.pdf", "original.json"),
        ("1.pdf", "results.zip"),
        ("2.pdf", "page_stream.frames"),
    }
    project.cli("ingest", code=3)
    assert project.statuses() == {"0.pdf": "lost", "1.pdf": "ok", "2.pdf": "ok"}
    project.cli("ingest", "in")
    project.cli("verify")


def test_a_run_that_looked_long_ago_takes_nothing_from_the_catalogue(project, relay):
    old = project.add("a.pdf", pdfs.text_pdf("The first"))
    project.process(selected=["raw_pdf"])
    with remembering(project.settings().store_url):
        assert list(project.store.content_hashes()) == [old]
        project.add("b.pdf", pdfs.text_pdf("The second"))
        project.cli("ingest", "in")
        before = project.tables()
        assert publish(project.settings()) == 0
    assert project.tables() == before


def test_an_answer_that_a_write_has_overtaken_is_not_kept():
    listings = Listings()
    listings.is_open, asked_at = True, listings.now()
    listings.note("lost/a", "1")
    listings.learn({"lost": {}}, asked_at)
    assert listings.get("lost") is None


@pytest.mark.parametrize("is_loose", [True, False])
def test_no_interruption_leaves_a_record_beside_anothers_file(project, bucket, monkeypatch, is_loose):
    os.environ["PDF_ASSETS_STORE_URL"] = bucket.url()
    files = {"small": "small.jsonl", "stream": "stream.frames", "kept": "kept.jsonl"}

    def make(document, digest, *stages):
        for stage in stages:
            document.remove_result(stage)
            document.write(files[stage], digest.encode())
            document.save_result(stage, StageResult(status="ok", digest=digest, files=(files[stage],)))

    def failing(method):
        def call(*arguments):
            if next(steps) >= allowed:
                raise OutageError("Down.")
            return method(*arguments)

        return call

    for allowed in count():
        document, steps = project.store.prepare().document(f"{allowed:040x}"), count()
        with nullcontext() if is_loose else document.locked():
            make(document, "old", *files)
        with monkeypatch.context() as patch, suppress(OutageError), document.locked():
            make(document, "new", "small", "stream")
            for name in ("write", "remove"):
                patch.setattr(S3Buckets, name, failing(getattr(S3Buckets, name)))
        results = document.results()
        assert "kept" in results
        assert all(document.read(files[stage]).decode() == r.digest for stage, r in results.items())
        if next(steps) <= allowed:
            break
    assert [results[stage].digest for stage in files] == ["new", "new", "old"]
    assert keys_in(bucket, f"{Address.parse(document.location()).key}/") == ["results.zip", "stream.frames"]


def test_a_released_store_in_a_bucket_is_bundled_and_can_be_copied_back(project, relay, bucket):
    project.unpack_released_home()
    texts, store = project.words(), project.home / "store"
    for file in filter(os.path.isfile, store.rglob("*")):
        bucket.put(f"store/{file.relative_to(store)}", file.read_bytes())
    bucket.put("store/catalog/catalog.duckdb", (project.home / "catalog.duckdb").read_bytes())
    machine = other_machine(project)
    machine.cli("verify")
    assert (machine.found("walrus"), machine.words()) == ([("letter.pdf", 1)], texts)
    machine.cli("ingest", code=3)
    assert not [key for key in keys_in(bucket) if key.endswith((".result.json", ".jsonl", "pages.zip"))]
    machine.cli("verify")

    copy, buckets = other_machine(project, "copy"), S3Buckets(bucket.client)
    for key in keys_in(bucket):
        (path := copy.home / "store" / key).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(buckets.read(Address("s3", bucket.name, f"store/{key}")))
    del os.environ["PDF_ASSETS_STORE_URL"]
    copy.cli("verify")
    copy.cli("rebuild")
    assert copy.tables() == machine.tables()


@pytest.mark.parametrize("service", ["bucket", "google_bucket"])
@pytest.mark.slow
def test_a_scan_finds_what_single_listings_do(project, request, monkeypatch, service):
    chance, bucket = random.Random(19), request.getfixturevalue(service)
    folders = [f"{a}{b}/{c}{d}" for a in "0ac" for b in "0a" for c in "0b" for d in "0b"]
    keys = {f"{chance.choice(folders)}/{chance.randrange(5)}" for _ in range(70)}
    keys |= {"a0.pdf", "attempts/job.json", *(f"catalog/{number}" for number in range(12)), "zz/last"}
    for key in keys:
        bucket.put(f"root/{key}", b"x")
    bucket.put("root2/00/00/0", b"x")
    buckets, root = (
        buckets_at(bucket.url(), project.settings().s3_endpoint_url),
        Address.parse(bucket.url("root/")),
    )
    for page in (1, 3, 7, 1000):
        monkeypatch.setattr(scan, "PAGE", page)
        for kinds in ({folder[:4] for folder in folders}, {f"{folder}/" for folder in folders}):
            for size in (1, 4, len(kinds)):
                starts = [*chance.sample(sorted(kinds), size), "catalog/"][: size + chance.randrange(2)]
                found = {
                    start: [e.key for e in entries] for start, entries in scan.scan(buckets, root, starts)
                }
                assert found == {
                    start: sorted(key for key in keys if key.startswith(start)) for start in starts
                }
