"""The peer for Dagster's share: the work of `ingest --no-ocr`, with no run and no events."""

import sys
from pathlib import Path

from pdf_assets.catalog.publish import publish
from pdf_assets.intake.archive import archive
from pdf_assets.intake.folders import walk
from pdf_assets.pipeline.batch import Batch
from pdf_assets.pipeline.plan import Plan
from pdf_assets.settings import Settings
from pdf_assets.stages import STAGES
from pdf_assets.store.store import Store

settings = Settings(workers=2)
store = Store(settings.store_path)
hashes = [arrival.content_hash for arrival in archive(walk([Path(sys.argv[1])], settings), settings)]
plan = Plan(settings, [stage.name for stage in STAGES], deferred=["ocr"])
with Batch(plan, [store.document(key) for key in hashes]) as batch:
    while batch.wait(1):
        pass
publish(settings, hashes)
