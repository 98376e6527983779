"""What the readers of the web and of buckets give to the fetcher."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pdf_assets.core.errors import DocumentError


class Remote(NamedTuple):
    """A file that is about to be read."""

    chunks: Iterable[bytes]
    size_bytes: int  # 0 if it is not known.
    version: str
    name: str | None = None
    headers: Mapping[str, str] = {}


class BusyError(DocumentError):
    """A transient error. The server may have said how long to wait."""

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message, is_lasting=False)
        self.wait_seconds = wait_seconds
