"""The peer: two processes that write each page's text, 700 px PNG and one-page PDF, and nothing else."""

import sys
from multiprocessing import Pool
from pathlib import Path

import pymupdf


def process(path):
    folder = Path(sys.argv[1], path.stem)
    folder.mkdir(parents=True)
    with pymupdf.open(path) as document:
        for page in document:
            (folder / f"{page.number}.txt").write_text(page.get_text(), errors="replace")
            zoom = 700 / max(page.rect.width, page.rect.height)
            page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).save(folder / f"{page.number}.png")
            with pymupdf.open() as single:
                single.insert_pdf(document, from_page=page.number, to_page=page.number)
                single.save(folder / f"{page.number}.pdf")


if __name__ == "__main__":
    with Pool(2) as pool:
        pool.map(process, sorted(Path(sys.argv[2]).iterdir()), chunksize=1)
