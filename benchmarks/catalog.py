"""What it costs to publish one document when the catalogue is large."""

import shutil
import time

import duckdb

from benchmarks.measure import CORPUS
from pdf_assets.catalog.publish import publish
from pdf_assets.intake.archive import archive
from pdf_assets.settings import Settings

FILLER = """
    INSERT INTO pages (content_hash, page, text)
    SELECT sha1((i // 10)::VARCHAR), i % 10,
           array_to_string([md5((i * 100 + j)::VARCHAR) FOR j IN range(45)], ' ')
    FROM range(?, ?) AS t(i)
"""


def publish_to_a_large_catalogue(folder):
    settings = Settings(home=folder)
    publish(settings)
    path, rows = settings.catalog_path, 0
    path.chmod(0o644)
    while path.stat().st_size < 1e9:
        with duckdb.connect(path) as catalog:
            catalog.execute(FILLER, [rows, rows := rows + 100_000])
    [arrival] = archive([CORPUS / "page-stream" / "pdfs" / "2-pages.pdf"], settings)
    started = time.perf_counter()
    publish(settings, [arrival.content_hash])
    published = time.perf_counter()
    shutil.copyfile(path, folder / "copy")
    ours, copy = published - started, time.perf_counter() - published
    gigabytes = path.stat().st_size / 1e9
    yield f"{ours:.2f} s at {gigabytes:.2f} GB, a plain copy {copy:.2f} s, ratio {ours / copy:.1f}"
