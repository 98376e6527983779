"""Web archives. Only their PDFs are taken, each with the address at which it was crawled."""

import gzip
import io
from functools import partial
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from warcio.archiveiterator import ArchiveIterator

from pdf_assets.engines.convert.archives import unpacked_head
from pdf_assets.engines.convert.base import Sample, Task

EXTENSIONS: dict[str, str] = {}
_PDF_HEADER_WITHIN_BYTES = 1024


def recognise(sample: Sample) -> str | None:
    return "application/warc" if unpacked_head(sample).startswith(b"WARC/") else None


def convert(task: Task) -> None:
    with task.sample.path.open("rb") as file:
        # One that was compressed whole, not by record, is refused by warcio.
        for record in ArchiveIterator(
            gzip.GzipFile(fileobj=file) if task.sample.head[:2] == b"\x1f\x8b" else file
        ):
            task.tick()
            is_success = not record.http_headers or record.http_headers.get_statuscode() == "200"
            if record.rec_type in ("response", "resource") and is_success:
                content = record.content_stream()
                if b"%PDF-" in (head := content.read(_PDF_HEADER_WITHIN_BYTES)):
                    url = record.rec_headers.get_header("WARC-Target-URI", "")
                    name = unquote(urlsplit(url).path).rpartition("/")[2] or "download.pdf"
                    task.members.add(name, partial(_joined, head, content), url or None)


def _joined(head: bytes, rest: Any) -> IO[bytes]:
    class Joined(io.BytesIO):
        def read(self, size: int | None = -1, /) -> bytes:
            return super().read(size) or bytes(rest.read(size))

    return Joined(head)
