"""The addresses of a document in the reader and in Dagster's UI."""

from pdf_assets.core.settings import Settings


def reader_link(settings: Settings, content_hash: str) -> str:
    return f"{settings.reader_url.rstrip('/')}/read/{content_hash}/1"


def partition_link(settings: Settings, content_hash: str) -> str:
    asset = "/".join(filter(None, [settings.asset_prefix, "text"]))
    key = settings.partition_of(content_hash)
    return f"{settings.dagster_url.rstrip('/')}/assets/{asset}?view=partitions&partition={key}"
