"""Scans: CPU and accuracy beside the `ocrmypdf` command and plain Tesseract, and a worker's memory."""

import json
import os
import re
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path
from statistics import mean

import duckdb
import pypdfium2

from benchmarks.measure import CORPUS, cost, peak_megabytes

SCANNED = CORPUS / "scanned"
TYPESCRIPT = Path(__file__).with_name("typescript")


def words(text):
    return re.findall(r"\w+", re.sub(r"-\r?\n", "", unicodedata.normalize("NFKC", text)).lower())


def f1(truth, found):
    return 2 * (Counter(truth) & Counter(found)).total() / (len(truth) + len(found))


def error_rate(truth, found):
    """Words inserted, deleted or replaced, for each word of the truth."""
    row = list(range(len(found) + 1))
    for expected in truth:
        above, row = row, [row[0] + 1]
        for place, word in enumerate(found):
            row.append(min(above[place] + (word != expected), above[place + 1] + 1, row[-1] + 1))
    return row[-1] / len(truth)


def accuracy(texts, index):
    truths = {name: words((SCANNED / index[name]["truth"]).read_text()) for name in texts}
    ordered = [name for name in texts if index[name]["truth_in_reading_order"]]
    score = mean(f1(truths[name], words(text)) for name, text in texts.items())
    return (
        f"F1 {score:.4f}, word error rate {mean(error_rate(truths[n], words(texts[n])) for n in ordered):.4f}"
    )


def typescript_accuracy(texts):
    scores = []
    for truth in TYPESCRIPT.glob("*.txt"):
        stem, _, page = truth.stem.rpartition("-p")
        scores.append(f1(words(truth.read_text()), words(texts[f"{stem}.pdf", int(page)])))
    return f"F1 {mean(scores):.4f} on {len(scores)} model-labelled pages"


def ours(files, preset, home):
    """The CPU of a whole ingest, that of one which stops before OCR, and the text of each page."""
    command = ("pdf-assets", "ingest", "--workers", "2", "--ocr-preset", preset, *files)
    whole, without = cost(*command, home=home).cpu, cost(*command, "--no-ocr", home=f"{home}-without").cpu
    with duckdb.connect(home / "catalog.duckdb", read_only=True) as catalog:
        rows = catalog.sql(
            "SELECT name, page, text FROM pages JOIN documents USING (content_hash)"
        ).fetchall()
    return whole, without, {(name, page): text for name, page, text in rows}


def plain_tesseract(file, dpi, folder):
    pypdfium2.PdfDocument(file)[0].render(scale=dpi / 72, grayscale=True).to_pil().save(folder / "page.png")
    command = ["tesseract", folder / "page.png", "-", "--dpi", str(dpi)]
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(command, env=one_thread, capture_output=True, text=True, check=True).stdout


def against_ocrmypdf(folder):
    index = json.loads((SCANNED / "index.json").read_text())
    for title, has_truth in (("with truth", True), ("JFK", False)):
        files = [SCANNED / name for name, entry in index.items() if bool(entry["truth"]) == has_truth]
        pages = sum(index[file.name]["pages"] for file in files)
        peer = sum(cost("ocrmypdf", "--quiet", file, folder / "peer.pdf").cpu for file in files)
        yield f"{title}, {pages} pages: ocrmypdf {peer / pages:.2f} s a page"
        for preset in ("fast", "balanced", "best"):
            whole, without, texts = ours(files, preset, folder / f"{preset}-{has_truth}")
            by_name = {name: text for (name, _), text in texts.items()}
            yield (
                f"{title}, {preset}: {(whole - without) / pages:.2f} s a page, "
                f"ratio {(whole - without) / peer:.3f}, whole ingest {whole / peer:.3f}, "
                + (accuracy(by_name, index) if has_truth else typescript_accuracy(texts))
            )
    for dpi in (200, 300):
        texts = {name: plain_tesseract(SCANNED / name, dpi, folder) for name in index if index[name]["truth"]}
        yield f"plain Tesseract at {dpi} dpi: {accuracy(texts, index)}"


def worker_memory(folder):
    """One worker takes every file in turn, so whatever builds up from file to file counts."""
    files = [file for name in ("multilingual", "awkward") for file in sorted((CORPUS / name).glob("*.pdf"))]
    yield f"{peak_megabytes('pdf-assets', 'ingest', '--workers', '1', *files, home=folder).worker:.0f} MB"
