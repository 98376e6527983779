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
                break
        pdf.save(path)
    return path


def memory(folder):
    peaks = {}
    for pages in (500, 5000):
        file = long_document(folder / f"{pages}.pdf", pages)
        peaks[pages] = peak_megabytes(*INGEST, file, home=folder / str(pages))
        yield "{:,} pages: {:.0f} MB in all, {:.0f} MB the largest worker".format(pages, *peaks[pages])
    together, worker, _ = (long / short for long, short in zip(peaks[5000], peaks[500], strict=True))
    yield f"ratio {together:.2f} in all, {worker:.2f} for a worker"
