"""Backfills and re-executions, asked of a real UI and run by a real daemon."""

import os
import signal

import dagster as dg
import psutil
import pytest

from pdf_assets_tests import pdfs
from pdf_assets_tests.convert.files import zip_of
from pdf_assets_tests.deploy.backfills import (
    backfill_outcome,
    backfill_progress,
    launch_backfill,
    re_execute,
)
from pdf_assets_tests.orchestration.records import error_of, last_check, unsynced
from pdf_assets_tests.project import STAGE_NAMES, wait_for

pytestmark = pytest.mark.slow
EVERYTHING = [*STAGE_NAMES, "catalog", "search_index"]
WAITING_STAGE = """
import os, time, pdf_assets, pydantic

class Row(pydantic.BaseModel):
    page: int

@pdf_assets.stage(version="1")
def waiting(document: pdf_assets.Document) -> list[Row]:
    while os.path.exists("hold"):
        open("held", "w").close()
        time.sleep(0.1)
    return []
"""


def runs_of(instance, backfill):
    return instance.get_runs(dg.RunsFilter(tags={"dagster/backfill": backfill}))


def test_what_a_backfills_page_says_and_each_way_to_try_again(project):
    good = project.add("a.pdf", pdfs.text_pdf("Met in 1963"))
    locked = [project.add(f"b{n}.pdf", pdfs.locked_pdf(password=f"word{n}")) for n in (1, 2)]
    box = project.add("c.zip", zip_of({"inner.pdf": pdfs.text_pdf("Inside")}))
    scan = project.add("d.pdf", pdfs.scan_pdf("Harbour"))
    project.register()
    with project.serving("pdf-assets", "ui") as address, project.instance() as instance:
        mixed = launch_backfill(address, EVERYTHING, [good, *locked])
        deferred = launch_backfill(address, EVERYTHING, [box, scan], defer_ocr=True)
        outcomes = [wait_for(lambda b=b: backfill_outcome(address, b), 300) for b in (mixed, deferred)]
        assert outcomes == ["COMPLETED_FAILED", "COMPLETED_SUCCESS"]

        progress = backfill_progress(address, mixed)
        assert (progress["text"], progress.keys()) == ((3, 1, 2), set(STAGE_NAMES))
        [failed] = runs_of(instance, mixed)
        assert "1 of 3 done and published" in error_of(instance, failed.run_id)

        progress = backfill_progress(address, deferred)
        assert progress["text"] == (2, 2, 0)
        assert progress["catalog"] == progress["search_index"] == (True, False)
        assert project.colours("ocr", scan) == [None]
        last, _ = runs_of(instance, deferred)
        assert instance.get_latest_materialization_event(dg.AssetKey("catalog")).run_id == last.run_id
        assert last_check(instance, "catalog", "matches_expectations").passed
        assert unsynced(project, good) == set()

        (project.folder / "pdf-assets.toml").write_text('passwords = ["word1"]')
        assert not re_execute(address, instance, failed.run_id, "FROM_FAILURE").is_success
        assert project.colours("text", *locked) == ["MATERIALIZED", "FAILED"]
        (project.folder / "pdf-assets.toml").write_text('passwords = ["word2"]')
        assert re_execute(address, instance, failed.run_id, "FROM_ASSET_FAILURE").is_success
        assert project.colours("text", *locked) == ["MATERIALIZED"] * 2
    assert "uperseded" not in (project.folder / "server.log").read_text()


def test_an_interrupted_or_killed_ui_leaves_green_green_and_no_run_open(project):
    (project.folder / "own.py").write_text(WAITING_STAGE)
    os.environ.update(PDF_ASSETS_STAGES='["own"]', PDF_ASSETS_SENSOR_SECONDS="1")
    key = project.add("a.pdf", pdfs.text_pdf("Green"))
    project.cli("ingest", "in")
    (project.folder / "hold").touch()

    def start_work(address):
        (project.folder / "held").unlink(missing_ok=True)
        launch_backfill(address, ["text", "waiting"], [key], force=True)
        wait_for((project.folder / "held").exists)

    with project.serving("pdf-assets", "ui", start_new_session=True) as address:
        start_work(address)
        family = psutil.Process(project.server.pid).children(recursive=True)
        os.killpg(project.server.pid, signal.SIGINT)
        wait_for(lambda: project.runs() == ["SUCCESS", "CANCELED"])
        for process in psutil.wait_procs(family, 30)[1]:
            process.kill()
    with project.serving("pdf-assets", "ui") as address:
        start_work(address)
    assert project.runs()[-1] == "STARTED"
    (project.folder / "hold").unlink()
    with project.serving("pdf-assets", "ui") as address, project.instance() as instance:
        assert project.runs() == ["SUCCESS", "CANCELED", "CANCELED"]
        assert project.colours("text", key) == project.colours("waiting", key) == ["MATERIALIZED"]
        ingest = wait_for(lambda: (run := instance.get_runs()[-1]).remote_job_origin and run)
        assert re_execute(address, instance, ingest.run_id, "ALL_STEPS").is_success
