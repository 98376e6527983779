"""Born-digital documents: a whole ingest, Dagster's part in it, and the Overview command."""

import os
import shutil
import sys
from itertools import cycle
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


def ingest(folder):
    inputs = distinct_copies(sorted((CORPUS / "born-digital").glob("*.pdf")), folder / "in")

    def half_of_the_peer(half):
        spent = cost(sys.executable, "-m", "benchmarks.pymupdf_loop", inputs, folder / "peer", half)
        shutil.rmtree(folder / "peer")
        os.sync()
        return spent

    # Half before and half after, so that a machine whose speed drifts favours neither.
    before = half_of_the_peer("0")
    ours = cost(*INGEST, inputs, home=folder / "home")
    again = cost(*INGEST, inputs, home=folder / "home")
    os.sync()
    peer = Cost(*map(sum, zip(before, half_of_the_peer("1"), strict=True)))
    with duckdb.connect(folder / "home" / "catalog.duckdb", read_only=True) as catalog:
        [(documents, pages)] = catalog.sql("SELECT count(*), sum(page_count) FROM documents").fetchall()
    yield f"{documents:,} documents, {pages:,} pages"
    for kind, own, theirs in zip(Cost._fields, ours, peer, strict=True):
        yield f"{kind} {own:.1f} s, PyMuPDF loop {theirs:.1f} s, ratio {own / theirs:.3f}"
    sizes = [
        sum(file.stat().st_size for file in top.rglob("*")) for top in (folder / "home" / "store", inputs)
    ]
    yield "the store {:,.0f} MB, the input {:,.0f} MB, ratio {:.1f}".format(
        *(n / 1e6 for n in sizes), sizes[0] / sizes[1]
    )
    yield f"again {again.wall:.1f} s, ratio to the first {again.wall / ours.wall:.3f}"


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
