"""Born-digital documents: a whole ingest, Dagster's part in it, and the Overview command."""

import os
import shutil
import sys
from itertools import cycle
from operator import truediv
from statistics import median

import duckdb
import pikepdf

from benchmarks.measure import CORE, CORPUS, Cost, cost
from pdf_assets_tests.servers import postgres

DOCUMENTS = 1000
INGEST = ("pdf-assets", "ingest", "--no-ocr", "--workers", "2", "--select", CORE)


def distinct_copies(sources, folder, count=DOCUMENTS):
    """Copies that differ in their properties and bytes, taken from the sources in turn."""
    folder.mkdir()
    for number, source in zip(range(count), cycle(sources)):
        with pikepdf.open(source) as pdf:
            pdf.docinfo["/Subject"] = f"Copy {number}"
            pdf.save(folder / f"{number:04}.pdf")
    os.sync()
    return folder


def _in_turns(folder, inputs, *commands):
    """Run the peer and then each command in a new home, three times. The last homes are left."""
    homes, turns = [folder / f"home{number}" for number in range(len(commands))], []
    for _ in range(3):
        costs = []
        peer = (sys.executable, "-m", "benchmarks.pymupdf_loop", folder / "peer")
        for command, home in zip((peer, *commands), (folder / "peer", *homes), strict=True):
            shutil.rmtree(home, ignore_errors=True)
            os.sync()
            costs.append(cost(*command, inputs, home=home))
        turns.append(costs)
    peers, *ours = zip(*turns, strict=True)
    return [_compared(own, peers) for own in ours], homes


def _compared(ours, peers):
    parts = []
    for kind in Cost._fields:
        own, theirs = ([getattr(run, kind) for run in runs] for runs in (ours, peers))
        low, middle, high = sorted(map(truediv, own, theirs))
        times = f"{kind} {median(own):.1f} s against {median(theirs):.1f} s"
        parts.append(f"{times}, ratio {middle:.2f} ({low:.2f} to {high:.2f})")
    return "; ".join(parts)


def _sizes(home, inputs):
    with duckdb.connect(home / "catalog.duckdb", read_only=True) as catalog:
        [(documents, pages)] = catalog.sql("SELECT count(*), sum(page_count) FROM documents").fetchall()
    store, given = (
        sum(file.stat().st_size for file in top.rglob("*") if file.is_file())
        for top in (home / "store", inputs)
    )
    return f"{documents:,} documents, {pages:,} pages, a store of {store / given:.1f} times the input"


def ingest(folder):
    inputs = distinct_copies(sorted((CORPUS / "born-digital").glob("*.pdf")), folder / "in")
    [comparison], [home] = _in_turns(folder, inputs, INGEST)
    yield _sizes(home, inputs)
    yield comparison
    yield f"the same folder again {cost(*INGEST, inputs, home=home).wall:.1f} s"


def every_asset(folder):
    """The set once, since OCR's cache would read the pictures of further copies."""
    sources = sorted((CORPUS / "born-digital").glob("*.pdf"))
    inputs, default = distinct_copies(sources, folder / "in", len(sources)), ("pdf-assets", "ingest")
    compared = _in_turns(folder, inputs, (*default, "--workers=2", "--no-ocr"), (*default, "--workers=2"))
    for name, comparison, home in zip(("--no-ocr", "default"), *compared, strict=True):
        yield f"{name}: {comparison}; {_sizes(home, inputs)}"


def dagster_share(folder):
    """On tiny documents, where the difference is not lost in the noise of the work itself."""
    inputs = distinct_copies([CORPUS / "page-stream" / "pdfs" / "2-pages.pdf"], folder / "in")
    wall, cpu = [], []
    for turn in range(3):
        bare = cost(sys.executable, "-m", "benchmarks.without_dagster", inputs, home=folder / f"bare{turn}")
        ours = cost(*INGEST, inputs, home=folder / f"ours{turn}")
        wall.append((ours.wall - bare.wall) / DOCUMENTS * 1000)
        cpu.append((ours.cpu - bare.cpu) / DOCUMENTS * 1000)
    yield f"{median(wall):.1f} ms of wall time and {median(cpu):.1f} ms of CPU a document, start-up included"


def stock_storage(folder):
    """As `dagster_share`, with the event log that Dagster has for SQLite and for Postgres."""
    count = 100
    inputs = distinct_copies([CORPUS / "page-stream" / "pdfs" / "2-pages.pdf"], folder / "in", count)
    ours = cost(*INGEST, inputs, home=folder / "ours").wall
    with postgres() as url:
        for name, storage in (
            ("SQLite", ""),
            ("Postgres", f"storage: {{postgres: {{postgres_url: '{url}'}}}}"),
        ):
            (folder / name / "dagster").mkdir(parents=True)
            (folder / name / "dagster" / "dagster.yaml").write_text(
                f"telemetry: {{enabled: false}}\n{storage}"
            )
            seconds = cost(*INGEST, inputs, home=folder / name).wall
            yield f"{name}: {1000 * (seconds - ours) / count:.0f} ms a document more than on our storage"


def search_share(folder):
    inputs = distinct_copies(sorted((CORPUS / "born-digital").glob("*.pdf")), folder / "in", 200)
    core, more = [], []
    for turn in range(3):
        for selection, times in ((CORE, core), (f"{CORE},mentions,search_index", more)):
            times.append(cost(*INGEST[:-1], selection, inputs, home=folder / str(turn)).wall)
            shutil.rmtree(folder / str(turn))
    with_them, without = median(more), median(core)
    yield f"{with_them:.1f} s with them, {without:.1f} s without, ratio {with_them / without:.2f}"


def split_command(_):
    file = CORPUS / "page-stream" / "pdfs" / "2-pages.pdf"
    pairs = [
        (
            cost("split-pdf-and-extract-text", "--only-extract=true", file),
            cost(sys.executable, "-c", "import pypdfium2"),
        )
        for _ in range(40)
    ]
    ours, peer = (median(run.wall for run in runs) for runs in zip(*pairs, strict=True))
    yield f"{ours * 1000:.0f} ms, import pypdfium2 {peer * 1000:.0f} ms, ratio {ours / peer:.2f}"
