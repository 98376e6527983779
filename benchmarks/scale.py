"""An archive of 72,000 documents against a tenth of it, and what a user then does with it."""

import os
import random
import re
import shutil
import time
from statistics import median

import dagster as dg
import duckdb
from playwright.sync_api import sync_playwright

from benchmarks import generated
from benchmarks.measure import cost, environment, peak_megabytes, timed
from pdf_assets import Settings
from pdf_assets.search.opening import open_finder
from pdf_assets.search.request import Options
from pdf_assets.search.syntax import parse
from pdf_assets_tests.project import Project, wait_for
from pdf_assets_tests.search.queries import random_query

DOCUMENTS = 72_000
INGEST = (
    "pdf-assets",
    "ingest",
    "--no-ocr",
    "--workers",
    "2",
    "--select",
    "text,dates,mentions,search_index",
)
QUERY = (
    "(president kennedy or the president) not (blank page or intentionally left blank) "
    "and (top secret or ts/sci or ts//sci) not cover page"
)
_RANDOM_QUERIES = 20
_BACKFILLED = dg.AssetKey("thumbnails")


def archive(folder):
    home = folder / "data"
    yield from _growth(folder, home)
    yield from _commands(folder, home)
    yield from _search(home)
    yield from _ui(folder, home)


def _growth(folder, home):
    figures = []
    for count, place in ((DOCUMENTS // 10, folder / "tenth"), (DOCUMENTS, home)):
        # Paths are searched too, so no word of this one may be among those of the pages.
        inputs = generated.write_documents(folder / f"batch-{count}", range(count))
        os.sync()
        seconds, (peak, *_) = timed(peak_megabytes, *INGEST, inputs, home=place, pause=0.25)
        with duckdb.connect(place / "catalog.duckdb", read_only=True) as catalog:
            [(pages,)] = catalog.sql("SELECT count(*) FROM pages").fetchall()
        figures.append((1000 * seconds / count, peak))
        yield "{:,} documents, {:,} pages: {:.1f} ms a document, {:.0f} MB".format(count, pages, *figures[-1])
    yield "ratio {:.2f} in time a document, {:.2f} in memory".format(
        *(large / small for small, large in zip(*figures, strict=True))
    )


def _commands(folder, home):
    yield f"status {median(cost('pdf-assets', 'status', home=home).wall for _ in range(3)):.2f} s"
    more = generated.write_documents(folder / "batch-1", [DOCUMENTS])
    seconds = cost(*INGEST, more, home=home).wall
    search, total = timed(_hits, Settings(home=home), f"record r{DOCUMENTS}")
    assert total == len(list(generated.page_lines(DOCUMENTS)))
    yield f"one more document {seconds:.1f} s, and found by a search {search:.2f} s after that"
    seconds = median(cost("pdf-assets", "search", QUERY, home=home).wall for _ in range(5))
    yield f"the search command {seconds:.2f} s"


def _hits(settings, query):
    found = open_finder(settings).find(parse(query), Options())
    assert all(hit.highlights for hit in found.pages(20))
    return found.total


def _search(home):
    """The peer reads every page's words, and applies each query's plain definition to them."""
    settings, rng = Settings(home=home), random.Random(1)
    seconds = median(timed(_hits, settings, QUERY)[0] for _ in range(30))
    yield f"the query with 20 snippets {1000 * seconds:.0f} ms, {_hits(settings, QUERY):,} pages match"

    def phrase():
        while {"and", "not"} & {*(words := generated.some_words(rng, rng.randint(1, 2)))}:
            pass
        return " ".join(words)

    with duckdb.connect(settings.catalog_path, read_only=True) as catalog:
        rows = catalog.sql("SELECT content_hash || ' ' || page, lower(text) FROM pages").fetchall()
    pages = {key: f" {' '.join(re.findall('[a-z0-9]+', text))} " for key, text in rows}
    brute, searcher = 0, open_finder(settings)._searcher
    for _ in range(_RANDOM_QUERIES):
        query, holds = random_query(rng, phrase)
        started = time.perf_counter()
        expected = {key for key, text in pages.items() if holds(text)}
        brute += time.perf_counter() - started
        ranked = open_finder(settings).find(parse(query), Options())._ranked(None)
        addresses = sorted((address for _, address in ranked), key=lambda a: (a.segment_ord, a.doc))
        assert expected == {searcher.doc(address)["key"][0] for address in addresses}, query
    yield f"{_RANDOM_QUERIES} random queries equal brute force, which took {brute:.0f} s"


def _ui(folder, home):
    """Opens `text`, then backfills `thumbnails` for all partitions until the first is done."""
    project = Project(folder)
    with (
        project.serving("pdf-assets", "ui", env=environment(home)) as address,
        sync_playwright() as playwright,
        project.instance() as instance,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(300_000)
        page.goto(f"{address}/assets/text?view=partitions")
        seconds, _ = timed(page.get_by_text(f"Materialized ({DOCUMENTS + 1})").wait_for)
        yield f"the UI shows the asset's partitions in {seconds:.0f} s"
        started = time.time()
        page.goto(f"{address}/assets/thumbnails")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name=re.compile("^Launch")).click()
        first = wait_for(
            lambda: instance.fetch_materializations(_BACKFILLED, 1, ascending=True).records, 1200, 2
        )
        asked, done = instance.get_backfills()[0].backfill_timestamp - started, first[0].timestamp - started
        yield f"a backfill of all is launched after {asked:.0f} s, its first done after {done:.0f} s"
