"""The requests and uploads that small changes cost, with the store on S3."""

import os
from contextlib import closing

from benchmarks import generated
from benchmarks.measure import DUMMY_AWS, cost
from pdf_assets_tests.servers import Bucket, Relay, seaweedfs


def to_a_store_on_s3(folder):
    os.environ.update(DUMMY_AWS)
    inputs = folder / "in"
    with seaweedfs(folder) as client, closing(Relay((bucket := Bucket(client)).endpoint)) as relay:
        store = f"PDF_ASSETS_STORE_URL={bucket.url()}", f"PDF_ASSETS_S3_ENDPOINT_URL={relay.endpoint}"

        def ingest(*places):
            relay.requests, relay.bytes_sent = [], 0
            cost("env", *store, "pdf-assets", "ingest", *places, home=folder / "home")
            return f"{len(relay.requests)} requests, {relay.bytes_sent / 1000:.0f} KB sent"

        for count in (100, 1000):
            generated.write_single_pages(inputs / str(count), range(count - 1))
            ingest(inputs)
            one_more = ingest(generated.write_single_pages(inputs / f"after-{count}", [count - 1]))
            yield f"{count:,} documents: the last {one_more}; nothing to do {ingest()}"
