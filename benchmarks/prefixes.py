"""Partitions by prefix: many one-page documents against a tenth of them, and what a user then does."""

import contextlib
import os
import re
import shutil
import subprocess
import time
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks import generated
from benchmarks.measure import cost, environment, peak_megabytes, timed
from pdf_assets import open_archive
from pdf_assets_tests.project import Project, wait_for

DOCUMENTS = int(os.environ.get("BENCH_DOCUMENTS", 300_000))
INGEST = ("pdf-assets", "ingest", "--no-ocr", "--workers", "2", "--select", "text,search_index")


def growth(folder):
    (folder / "pdf-assets.toml").write_text('partition_by = "prefix"')
    with contextlib.chdir(folder):
        figures, home = [], folder / "data"
        for count, place in ((DOCUMENTS // 10, folder / "tenth"), (DOCUMENTS, home)):
            inputs = generated.write_single_pages(folder / f"in-{count}", range(count))
            os.sync()
            seconds, peak = timed(peak_megabytes, *INGEST, inputs, home=place, pause=0.5)
            figures.append((1000 * seconds / count, peak.together, peak.unmapped))
            yield "{:,} documents: {:.1f} ms a document, {:.0f} MB, or {:.0f} without mapped files".format(
                count, *figures[-1]
            )
        ratios = (large / small for small, large in zip(*figures, strict=True))
        yield "ratio {:.2f} in time a document, {:.2f} in memory, {:.2f} without mapped files".format(*ratios)
        sizes = (_megabytes(home / part) for part in ("store", "catalog.duckdb", "search-index", "dagster"))
        yield "on disk: the store {} MB, the catalogue {}, the index {}, Dagster's records {}".format(*sizes)
        yield f"status {median(cost('pdf-assets', 'status', home=home).wall for _ in range(3)):.2f} s"
        seconds = cost(*INGEST, generated.write_single_pages(folder / "more", [DOCUMENTS]), home=home).wall
        assert len(list(open_archive(home).search(f"record r{DOCUMENTS}"))) == 1
        yield f"one more document is searchable after {seconds:.1f} s"
        yield from backfill(folder)


def _megabytes(path):
    return int(subprocess.check_output(["du", "-sm", path]).split()[0])


def backfill(folder):
    """Choose *Materialize all* in the UI, with all partitions."""
    project = Project(folder)
    with (
        project.serving("pdf-assets", "ui", env=environment(folder / "data")) as address,
        sync_playwright() as playwright,
        project.instance() as instance,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{address}/asset-groups")
        (button := page.get_by_role("button", name="Materialize all")).wait_for()
        started = time.time()
        button.click()
        page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name=re.compile("^Launch")).click()
        [launched] = wait_for(instance.get_backfills, 300, 0.5)
        yield (
            f"a backfill of everything is launched {launched.backfill_timestamp - started:.0f} s "
            "after the click"
        )
