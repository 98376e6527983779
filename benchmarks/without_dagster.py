"""The peer for Dagster's share: the work of `ingest --no-ocr`, with no run and no events."""

import sys

from benchmarks.measure import CORE
from pdf_assets.core.settings import Settings
from pdf_assets.intake.archive import Intake
from pdf_assets.intake.request import list_sources
from pdf_assets.pipeline.batch import Batch
from pdf_assets.pipeline.plan import Plan
from pdf_assets.search.publish import publish
from pdf_assets.store.store import Store

settings = Settings(workers=2)
store = Store(settings)
hashes = [
    arrival.content_hash for arrival in Intake(settings).archive(list_sources(sys.argv[1:], settings).sources)
]
plan = Plan(settings, CORE.split(","), deferred=["ocr"])
with Batch(plan, [store.document(key) for key in hashes]) as batch:
    while batch.wait(1):
        pass
publish(settings, hashes, indexes=False)
