"""Which version of a changed or deleted file is the live one."""

import json
import os
import shutil

import pytest

from pdf_assets import build_definitions
from pdf_assets.intake import folders
from pdf_assets.intake.request import list_sources, mark_gone
from pdf_assets_tests.convert.files import zip_of
from pdf_assets_tests.orchestration.test_unattended import run, tick
from pdf_assets_tests.pdfs import text_pdf

pytestmark = pytest.mark.slow


def current(project):
    """The text of each document that has a current source."""
    query = "SELECT DISTINCT text FROM sources JOIN pages USING (content_hash) WHERE is_current"
    return {text for (text,) in project.sql(query)}


def test_an_edited_file_supersedes_its_old_self_and_its_members(project):
    project.add("a.pdf", first := text_pdf("walrus one"))
    project.add("b.zip", zip_of({"kept.pdf": text_pdf("kept"), "in.zip": zip_of({"x.pdf": text_pdf("old")})}))
    project.cli("ingest", "in")
    seen = project.sql("SELECT uri, content_hash, first_seen_at FROM sources")
    project.add("a.pdf", text_pdf("walrus two"))
    project.add("b.zip", zip_of({"kept.pdf": text_pdf("kept")}))
    project.cli("ingest", "in/a.pdf", "in/b.zip")
    assert current(project) == {"walrus two", "kept"}
    hits = map(json.loads, project.cli("search", "walrus", "--format", "json").stdout.splitlines())
    assert {hit["snippet"]: hit["is_current"] for hit in hits} == {"walrus one": False, "walrus two": True}
    assert project.cli("search", "walrus").stdout.count("superseded") == 1
    assert "one" not in project.cli("search", "walrus", "--current").stdout
    assert project.cli("show", "in/a.pdf", "--page", 1).stdout == "walrus two\n"
    assert "several documents" in project.cli("forget", "in/a.pdf", code=2).stderr
    assert "2 of 2 documents" in project.cli("export", "text", "out", "--current").stdout
    assert (project.folder / "out" / "a.txt").read_text() == "walrus two\n\f"

    project.add("a.pdf", first)
    project.cli("ingest", "in", "--collection", "later")
    assert current(project) == {"walrus one", "kept"}
    assert all(at for *_, at in seen)
    assert len(set(seen) - set(project.sql("SELECT uri, content_hash, first_seen_at FROM sources"))) == 1


def test_only_a_complete_listing_shows_that_a_file_is_gone(project, monkeypatch):
    away = project.folder / "away"
    for name in ("stays", "deleted", "sub/deleted too", "linked/away", "mounted/away too"):
        project.add(f"{name}.pdf", text_pdf(name.rpartition("/")[2]))
    (project.inbox / "linked").rename(away)
    (project.inbox / "linked").symlink_to(away)
    mounts = {"/", str(project.inbox / "mounted")}
    monkeypatch.setattr(os.path, "ismount", lambda path: str(path) in mounts)
    folders._mount_point.cache_clear()
    project.process()

    def ingest_again():
        mark_gone(list_sources([str(project.inbox)], project.settings()), project.settings())
        return current(project)

    everything = current(project)
    project.inbox.rename(aside := project.folder / "aside")
    project.inbox.mkdir()
    assert ingest_again() == everything
    aside.replace(project.inbox)
    for name in ("deleted", "sub/deleted too", "mounted/away too"):
        (project.inbox / f"{name}.pdf").unlink()
    shutil.rmtree(away)
    mounts = {"/"}
    assert ingest_again() == {"stays", "away", "away too"}
    assert len(project.statuses()) == 5


def test_a_watched_bucket_follows_overwrites_deletions_and_returns(project, bucket):
    definitions = build_definitions(project.settings(bucket=bucket.url("in")))
    steps = [
        ({"a": "one", "b": "other"}, ()),
        ({"a": "two"}, ()),
        ({"a": "one"}, ()),
        ({}, "b"),
        ({"b": "other"}, ()),
    ]
    found = []
    with project.instance() as instance:
        for written, deleted in steps:
            for key, text in written.items():
                bucket.put(f"in/{key}", text_pdf(text))
            for key in deleted:
                bucket.delete(f"in/{key}")
            assert tick(definitions, "watch_bucket", instance).run_requests
            assert run(definitions, "ingest_bucket", instance).success
            assert tick(definitions, "watch_bucket", instance).skip_message == "Nothing is waiting."
            found.append(sorted(current(project)))
    assert found == [["one", "other"], ["other", "two"], ["one", "other"], ["one"], ["one", "other"]]


def test_a_watched_folder_is_never_emptied(project):
    definitions = build_definitions(project.settings(folder=project.inbox, spool_quiet_seconds=0))
    with project.instance() as instance:

        def follow():
            assert tick(definitions, "watch_folder", instance).run_requests
            assert run(definitions, "ingest_folder", instance).success
            assert tick(definitions, "watch_folder", instance).skip_message == "Nothing is waiting."
            return current(project)

        for name in ("sub/a.pdf", "b.pdf", "c.pdf.part"):
            project.add(name, text_pdf(name))
        assert follow() == {"sub/a.pdf", "b.pdf"}
        project.add("sub/a.pdf", text_pdf("edited"))
        (project.inbox / "b.pdf").unlink()
        assert follow() == {"edited"}
        project.inbox.rename(aside := project.folder / "aside")
        assert "Is it mounted?" in tick(definitions, "watch_folder", instance).skip_message
    assert sorted(path.name for path in aside.rglob("*.*")) == ["a.pdf", "c.pdf.part"]
    assert project.sql("SELECT DISTINCT path FROM sources ORDER BY 1") == [("b.pdf",), ("sub/a.pdf",)]


def test_the_spools_files_stay_current(project):
    env = {"PDF_ASSETS_SPOOL": "in", "PDF_ASSETS_SPOOL_QUIET_SECONDS": "0"}
    for text in ("First", "Second"):
        project.add("scan.pdf", text_pdf(text))
        project.cli("ingest", "--spool", env=env)
    assert current(project) == {"First", "Second"}
