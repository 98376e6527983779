"""Born-digital documents: a whole ingest, Dagster's part in it, and the Overview command."""

import os
import shutil
import sys
from itertools import cycle
from statistics import median

import duckdb
import pikepdf

from benchmarks.measure import CORE, CORPUS, cost

DOCUMENTS = 1000
INGEST = ("pdf-assets", "ingest", "--no-ocr", "--workers", "2", "--select", CORE)


def distinct_copies(sources, folder):
    """Copies that differ in their properties and bytes, taken from the sources in turn."""
    folder.mkdir()
    for number, source in zip(range(DOCUMENTS), cycle(sources)):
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
        return spent.wall

    # Half before and half after, so that a machine whose speed drifts favours neither.
    peer = half_of_the_peer("0")
    ours = cost(*INGEST, inputs, home=folder / "home")
    again = cost(*INGEST, inputs, home=folder / "home")
    os.sync()
    peer += half_of_the_peer("1")
    with duckdb.connect(folder / "home" / "catalog.duckdb", read_only=True) as catalog:
        [(documents, pages)] = catalog.sql("SELECT count(*), sum(page_count) FROM documents").fetchall()
    yield f"{documents:,} documents, {pages:,} pages"
    yield f"{ours.wall:.1f} s, PyMuPDF loop {peer:.1f} s, ratio {ours.wall / peer:.3f}"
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
