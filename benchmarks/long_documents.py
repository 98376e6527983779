"""Peak memory against the length of a document."""

from contextlib import ExitStack
from itertools import cycle

import pikepdf

from benchmarks.digital import INGEST
from benchmarks.measure import CORPUS, peak_megabytes


def long_document(path, pages):
    """The born-digital corpus end to end, over and over. Each round has fonts and images of its own."""
    with ExitStack() as stack, pikepdf.new() as pdf:
        for source in cycle(sorted((CORPUS / "born-digital").glob("*.pdf"))):
            part = stack.enter_context(pikepdf.open(source))
            pdf.add_pages_from(part, slice(pages - len(pdf.pages)), forms="strip", outlines="ignore")
            if len(pdf.pages) == pages:
                pdf.save(path)
                return path


def memory(folder):
    peaks = {}
    for pages in (500, 5000):
        file = long_document(folder / f"{pages}.pdf", pages)
        peaks[pages] = peak_megabytes(*INGEST, file, home=folder / str(pages))
        yield f"{pages:,} pages: {peaks[pages][0]:.0f} MB in all, {peaks[pages][1]:.0f} MB the largest worker"
    yield f"ratio {peaks[5000][0] / peaks[500][0]:.2f} in all, {peaks[5000][1] / peaks[500][1]:.2f} for a worker"
