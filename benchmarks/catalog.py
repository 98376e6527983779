"""What it costs to publish one document when the catalogue is large."""

import shutil

import duckdb

from benchmarks.measure import CORPUS, timed
from pdf_assets.core.settings import Settings
from pdf_assets.intake.archive import Intake
from pdf_assets.intake.folders import file_source
from pdf_assets.search.publish import publish

# Hashes, which do not compress: 1.4 KB a page.
TEXT = " || ' ' || ".join(f"sha256((i * 100 + {n})::VARCHAR)" for n in range(22))
FILLER = f"""
    INSERT INTO pages (content_hash, page, text)
    SELECT sha1((i // 10)::VARCHAR), i % 10, {TEXT} FROM range(?, ?) AS t(i)
"""


def publish_to_a_large_catalogue(folder):
    settings = Settings(home=folder)
    publish(settings)
    path, rows = settings.catalog_path, 0
    path.chmod(0o644)
    while path.stat().st_size < 1e9:
        with duckdb.connect(path) as catalog:
            catalog.execute(FILLER, [rows, rows := rows + 250_000])
    [arrival] = Intake(settings).archive([file_source(CORPUS / "page-stream" / "pdfs" / "2-pages.pdf")])
    ours, _ = timed(publish, settings, [arrival.content_hash], indexes=False)
    copy, _ = timed(shutil.copyfile, path, folder / "copy")
    gigabytes = path.stat().st_size / 1e9
    yield f"{ours:.2f} s at {gigabytes:.2f} GB, a plain copy {copy:.2f} s, ratio {ours / copy:.1f}"
