import hashlib
from concurrent.futures import ThreadPoolExecutor

from pdf_assets.intake.archive import Intake
from pdf_assets.intake.request import list_sources
from pdf_assets.search.publish import publish
from pdf_assets_tests import pdfs

ODD_KEYS = ["a b+c.pdf", "100%25 sure?.pdf", "#1&2=<3>.pdf", "ünï/字.pdf", "line\nbreak.pdf", "no-extension"]


def test_over_a_thousand_keys_with_odd_names(project, bucket):
    keys = [*ODD_KEYS, *(f"many/{number}" for number in range(1010))]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda key: bucket.put(f"in/{key}", key[-2:].encode()), keys))
    for key in ("in/folder/", "in/.DS_Store", "inbox/other.pdf", "in/store/file"):
        bucket.put(key, b"")
    sources = list_sources([bucket.url("in")], project.settings(store_url=bucket.url("in/store"))).sources
    assert sorted(source.uri for source in sources) == sorted(bucket.url(f"in/{key}") for key in keys)
    odd = [source for source in sources if "many" not in source.uri]
    assert {a.source.uri: a.content_hash for a in Intake(project.settings()).archive(odd)} == {
        bucket.url(f"in/{key}"): hashlib.sha1(key[-2:].encode()).hexdigest() for key in ODD_KEYS
    }


def test_a_key_that_changes_between_listing_and_reading(project, bucket):
    settings = project.settings()
    for key in ("gone", "overwritten"):
        bucket.put(key, b"old")
    listed = list_sources([bucket.url()], settings).sources
    bucket.delete("gone")
    bucket.put("overwritten", b"new")
    gone, overwritten = Intake(settings).archive(listed)
    assert gone.source.error == "It is not in the bucket, or no longer."
    assert overwritten.content_hash == hashlib.sha1(b"new").hexdigest()
    publish(settings)
    bucket.put("overwritten", b"old")
    [again] = Intake(settings).archive(list_sources([bucket.url()], settings).sources)
    assert again.content_hash == hashlib.sha1(b"old").hexdigest()


def test_ingest_of_a_prefix(project, bucket):
    bucket.put("in/a.pdf", pdfs.text_pdf("From the bucket"))
    assert "1 new" in project.cli("ingest", bucket.url("in/"), "--collection", "drop").stdout
    assert project.sql("SELECT uri, collection, text FROM sources JOIN pages USING (content_hash)") == [
        (bucket.url("in/a.pdf"), "drop", "From the bucket")
    ]
    assert "neither an object nor a folder" in project.cli("ingest", bucket.url("out"), code=2).stderr
    wrong = {"AWS_SECRET_ACCESS_KEY": "wrong"}
    assert (
        "Check the bucket and the credentials"
        in project.cli("ingest", bucket.url(), env=wrong, code=1).stderr
    )
