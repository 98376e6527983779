"""Someone else's code location, whose names collide with our usual ones."""

import os

import dagster as dg
from dagster_aws.s3 import S3Resource

from pdf_assets import PageStreams, Settings, build_definitions

settings = Settings(asset_prefix="archive/pdf", asset_group="archive", partitions_name="papers")
s3 = S3Resource(endpoint_url=os.environ["THEIR_ENDPOINT"])


@dg.asset(partitions_def=dg.DynamicPartitionsDefinition(name="documents"))
def text() -> None: ...


@dg.asset
def catalog(context: dg.AssetExecutionContext, s3: S3Resource) -> None:
    context.add_output_metadata({"buckets": len(s3.get_client().list_buckets()["Buckets"])})


@dg.asset(
    partitions_def=dg.DynamicPartitionsDefinition(name=settings.partitions_name),
    ins={"streams": dg.AssetIn(["archive", "pdf", "page_stream"])},
    backfill_policy=dg.BackfillPolicy.single_run(),
)
def lengths(context: dg.AssetExecutionContext, streams: PageStreams) -> None:
    context.add_output_metadata({"pages": sum(stream.page_count for stream in streams.values())})


theirs = dg.Definitions(
    assets=[text, catalog, lengths],
    jobs=[dg.define_asset_job("ingest_bucket", [catalog])],
    resources={"s3": s3},
    executor=dg.multiprocess_executor,
)
defs = dg.Definitions.merge(theirs, build_definitions(settings, s3=s3))
