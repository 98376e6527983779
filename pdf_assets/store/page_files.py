"""The two kinds of file that hold something for each page: a ZIP, and JSON lines."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from pdf_assets.store.document import Document
from pdf_assets.store.records import StageResult

AddPage = Callable[[int, bytes], None]


@dataclass(frozen=True)
class PageArchive:
    """An uncompressed ZIP with members such as `000001.png`."""

    name: str
    suffix: str

    @contextmanager
    def writer(self, file: IO[bytes]) -> Iterator[AddPage]:
        with zipfile.ZipFile(file, "w") as archive:

            def add(number: int, data: bytes) -> None:
                member = zipfile.ZipInfo(self._member(number))  # No clock time, so equal pages zip alike.
                member.external_attr = 0o644 << 16
                archive.writestr(member, data)

            yield add

    @contextmanager
    def reader(self, document: Document, result: StageResult) -> Iterator[Callable[[int], bytes]]:
        """Yield a function from a page's number to its bytes, which are empty where the stage failed."""
        if not result.has_output:
            yield lambda _: b""
            return
        with document.open(self.name) as file, zipfile.ZipFile(file) as archive:
            yield lambda number: b"" if number in result.page_errors else archive.read(self._member(number))

    def _member(self, number: int) -> str:
        return f"{number:06}{self.suffix}"


@dataclass(frozen=True)
class PageLines:
    """One JSON object a line, in page order. Each object states its own page number."""

    name: str

    @contextmanager
    def writer(self, file: IO[bytes]) -> Iterator[AddPage]:
        yield lambda _, line: file.writelines((line, b"\n"))

    def lines(self, document: Document) -> Iterator[bytes]:
        with document.open(self.name) as file:
            yield from file
