"""Large files of exact text: a long line against a longer, and a log and a workbook against LibreOffice."""

import random

import openpyxl

from benchmarks.measure import cost

INGEST = ("pdf-assets", "ingest", "--workers", "2")
WORDS = ["harbour", "request", "handled", "timeout", "ledger", "vessel", "channel", "0x3fa9", "user=17"]


def long_line(folder):
    rng, seconds = random.Random(1), []
    for size in (1_500_000, 15_000_000):
        (file := folder / f"{size}.log").write_text(" ".join(rng.choices(WORDS, k=size // 7))[:size])
        seconds.append(cost(*INGEST, "--select", "text", file, home=folder / str(size)).wall)
    yield "1.5 MB {:.1f} s, 15 MB {:.1f} s, ratio {:.1f}".format(*seconds, seconds[1] / seconds[0])


def log(folder):
    rng = random.Random(1)
    with (file := folder / "server.log").open("w") as lines:
        while lines.tell() < 50_000_000:
            lines.write(f"2021-03-04 10:{rng.randrange(60):02}:00 INFO {' '.join(rng.choices(WORDS, k=8))}\n")
    yield from _against_soffice(folder, file)


def workbook(folder):
    rng, book = random.Random(1), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for number in range(200_000):
        sheet.append([number, *rng.choices(WORDS, k=3), None, round(rng.random() * 1000, 2)])
    book.save(file := folder / "ledger.xlsx")
    yield from _against_soffice(folder, file)


def _against_soffice(folder, file):
    text = cost(*INGEST, "--select", "text", file, home=folder / "text").wall
    yield f"its text {text:.1f} s, every asset {cost(*INGEST, file, home=folder / 'all').wall:.1f} s"
    command = ("soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless")
    if file.suffix == ".log":  # LibreOffice's time grows faster than the length, so this favours it.
        (part := folder / "part.txt").write_bytes(file.read_bytes()[:1_000_000])
        peer = 50 * cost(*command, "--convert-to", "pdf", "--outdir", folder, part).wall
    else:
        peer = cost(*command, "--convert-to", "pdf", "--outdir", folder, file).wall
    yield f"soffice printing it {peer:.1f} s, ratio of the text to that {text / peer:.2f}"
