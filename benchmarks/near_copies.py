"""Near-copies: what they add to an ingest, and how many planted pairs are found."""

import random
import shutil
from statistics import median

import duckdb

from benchmarks import generated
from benchmarks.measure import cost

DOCUMENTS, PLANTED = 200, 100
INGEST = ("pdf-assets", "ingest", "--no-ocr", "--workers", "2")
OTHERS = "page_stream,dates,mentions,tables,chunks,search_index"


def _rereleased(rng, pages):
    """Blank up to 15% of the words, replace up to 3%, and stamp each page."""
    blanked, replaced = rng.uniform(0, 0.15), rng.uniform(0, 0.03)

    def line(text):
        words = [
            rng.choice(generated.some_words(rng, 1)) if rng.random() < replaced else w for w in text.split()
        ]
        start = rng.randrange(len(words))
        return " ".join(words[:start] + words[start + 4 :] if rng.random() < 3 * blanked else words)

    return [[*map(line, lines), "Released in full 14 November 2023"] for lines in pages]


def _write(folder):
    rng, inputs = random.Random(2), generated.write_documents(folder / "in", range(DOCUMENTS))
    [letterhead, *_], [form, *_] = (generated.page_lines(-n) for n in (1, 2))
    for number in range(PLANTED):
        body = [" ".join(generated.some_words(rng, 12)) for _ in range(rng.randint(2, 12))]
        values = [
            f"{label}: {rng.choice(generated.some_words(rng, 40))} {rng.randrange(9999)}"
            for label in ("Name", "Town", "Trade")
        ]
        for name, pages in (
            (f"{number}.copy", _rereleased(rng, generated.page_lines(number))),
            (f"letter-{number}", [letterhead[:8] + body]),
            (f"form-{number}", [form[:5] + values + form[5:]]),
        ):
            (inputs / f"{name}.pdf").write_bytes(generated.pdf_of(pages))
    return inputs


def planted(folder):
    inputs, without, with_them = _write(folder), [], []
    for _ in range(3):
        for selection, times in ((OTHERS, without), (f"{OTHERS},similar_documents", with_them)):
            shutil.rmtree(folder / "home", ignore_errors=True)
            times.append(cost(*INGEST, "--select", selection, inputs, home=folder / "home").wall)
    yield (
        f"{median(with_them):.1f} s with them, {median(without):.1f} s without, ratio "
        f"{median(with_them) / median(without):.2f}"
    )
    query = """
        SELECT a.name, b.name FROM similar_documents JOIN documents a USING (content_hash)
        JOIN documents b ON other_hash = b.content_hash WHERE a.name < b.name
    """
    with duckdb.connect(folder / "home" / "catalog.duckdb", read_only=True) as catalog:
        pairs = catalog.sql(query).fetchall()
    found = sum(one.replace(".copy", "") == other for one, other in pairs)
    yield f"{found} of {PLANTED} planted pairs found, and {len(pairs) - found} false ones"
