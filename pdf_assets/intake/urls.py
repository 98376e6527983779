"""Sources that are given by a URL."""

import re
from urllib.parse import unquote

from pdf_assets.store.buckets.base import SCHEMES
from pdf_assets.store.records import Source

# A URL is taken to keep its bytes, so that an ingest that was interrupted does not download them again.
WEB_VERSION = "downloaded"


def is_url(text: str) -> bool:
    return re.match(r"(?i:https?)://[^/\s]|(s3|gs)://[^/]", text) is not None


def url_path(url: str) -> str:
    path = url.partition("://")[2].partition("/")[2]
    return path if url.startswith(SCHEMES) else unquote(re.split("[?#]", path)[0])


def url_source(url: str) -> Source:
    """Describe one file on the web or in a bucket."""
    name = url_path(url).rstrip("/").rpartition("/")[2] or "download"
    if url.startswith(SCHEMES):
        return Source(name=name, uri=url)
    return Source(name=name, uri=url, url=url, version=WEB_VERSION, is_name_guessed=True)
