"""An asset of your own that follows the text. Try it with `dagster dev -f examples/downstream.py`."""

import dagster as dg

from pdf_assets import ArchiveResource, Settings, build_definitions, document_partitions

PREFIX = "archive"  # Give the commands the same, as the setting asset_prefix.


@dg.asset(
    key_prefix=PREFIX,
    deps=[dg.AssetKey([PREFIX, "text"]), dg.AssetKey([PREFIX, "ocr"])],
    partitions_def=document_partitions,
    backfill_policy=dg.BackfillPolicy.single_run(),
    automation_condition=dg.AutomationCondition.eager(),
)
def word_counts(context: dg.AssetExecutionContext, pdf_assets_archive: ArchiveResource) -> None:
    """The number of words in each partition, which is a document or a prefix."""
    for key in context.partition_keys:
        documents = map(pdf_assets_archive.document, pdf_assets_archive.content_hashes([key]))
        words = sum(len(page.text.split()) for document in documents for page in document.pages())
        context.add_asset_metadata({"words": words}, partition_key=key)


defs = dg.Definitions.merge(
    build_definitions(Settings(asset_prefix=PREFIX)), dg.Definitions(assets=[word_counts])
)
