"""The binary page stream, in Overview's framing. Standard library only."""

from pdf_assets.pagestream.frames import InvalidStreamError, Page, StreamReader, StreamWriter
from pdf_assets.pagestream.stream import PageStream, PageStreams, write_pages

__all__ = [
    "InvalidStreamError",
    "Page",
    "PageStream",
    "PageStreams",
    "StreamReader",
    "StreamWriter",
    "write_pages",
]
