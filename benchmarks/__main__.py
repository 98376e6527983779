"""Run the benchmarks named on the command line, or all of them."""

import sys
import tempfile
from pathlib import Path

from benchmarks import catalog, digital, long_documents, scans, sensor

BENCHMARKS = {
    "ingest": digital.ingest,
    "dagster": digital.dagster_share,
    "split": digital.split_command,
    "memory": long_documents.memory,
    "ocr": scans.against_ocrmypdf,
    "ocr-memory": scans.worker_memory,
    "sensor": sensor.tick_over_a_large_bucket,
    "publish": catalog.publish_to_a_large_catalogue,
}

for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as folder:
        for line in BENCHMARKS[name](Path(folder)):
            print(f"{name}: {line}", flush=True)
