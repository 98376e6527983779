"""Small seeded PDFs, 9.25 pages each on average with 1.5 KB of text a page, written without a library."""

import random
from itertools import accumulate
from multiprocessing import Pool

_LENGTHS = (3, 7, 11, 16)
_LINES, _WORDS_A_LINE = 20, 12
_COMMON = [
    "the",
    "of",
    "and",
    "to",
    "in",
    "a",
    "that",
    "was",
    "for",
    "on",
    "with",
    "he",
    "by",
    "at",
    "from",
    "is",
    "it",
    "not",
    "had",
    "this",
    "as",
    "be",
    "which",
    "an",
    "his",
]
_PHRASES = {
    "president kennedy": 0.03,
    "the president": 0.08,
    "blank page": 0.01,
    "intentionally left blank": 0.01,
    "top secret": 0.1,
    "TS/SCI": 0.02,
    "TS//SCI": 0.01,
    "cover page": 0.03,
}


def _vocabulary():
    rng, syllables = random.Random(0), [a + b for a in "bcdfghlmnprstvw" for b in "aeiou"]
    return [*_COMMON, *("".join(rng.choices(syllables, k=rng.randint(2, 5))) for _ in range(50_000))]


_WORDS = _vocabulary()
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def some_words(rng, count):
    return rng.choices(_WORDS, cum_weights=_ZIPF, k=count)


def page_lines(number):
    """For each page of that document, its lines."""
    rng = random.Random(number)
    for page in range(_LENGTHS[number % len(_LENGTHS)]):
        lines = [" ".join(some_words(rng, _WORDS_A_LINE)) for _ in range(_LINES)]
        lines[0] = f"Record r{number} sheet {page + 1} of {rng.randint(1, 28)} May {rng.randint(1950, 1999)}"
        for phrase, share in _PHRASES.items():
            if rng.random() < share:
                lines[rng.randrange(1, _LINES)] += f" {phrase}"
        yield lines


def document(number):
    return pdf_of(list(page_lines(number)))


def pdf_of(pages):
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in pages:
        content = "BT /F 9 Tf 14 TL 40 740 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for index, item in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{index} 0 obj\n{item}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode()


def write_documents(folder, numbers):
    with Pool(2) as pool:
        for number, data in zip(numbers, pool.imap(document, numbers, 100), strict=True):
            (path := folder / f"{number // 1000:02}" / f"{number}.pdf").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(data)
    return folder


def write_single_pages(folder, numbers):
    """Write each document's first page only."""
    for number in numbers:
        (path := folder / f"{number // 1000:03}" / f"{number}.pdf").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pdf_of([next(page_lines(number))]))
    return folder
