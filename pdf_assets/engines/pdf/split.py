"""Cut a document into one-page PDFs that hold only what their page uses."""

import ctypes
import io
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import cast

import pikepdf
import pypdfium2_raw as raw

from pdf_assets.engines.pdf.pdfium import Pdf, PdfError, reason
from pdf_assets.engines.pdf.structure import content_streams, find_page, resources


class Splitter:
    """Copies single pages out of a PDF.

    PDFium copies a page fastest, but with every font and image that its resources list. Some writers list the
    whole document's on each page; such pages are pruned and copied by qpdf instead.
    """

    def __init__(self, pdf: Pdf) -> None:
        self._pdf = pdf

    def close(self) -> None:
        if source := self.__dict__.get("_source"):
            source.close()

    def page_pdf(self, number: int) -> bytes:
        """The page as an unencrypted PDF."""
        # What qpdf cannot read, PDFium may still copy whole.
        with suppress(pikepdf.PdfError, IndexError):
            if self._source and _may_list_unused_resources(find_page(self._source, number)):
                return _pruned_copy(self._source, number)
        return _plain_copy(self._pdf, number)

    @cached_property
    def _source(self) -> pikepdf.Pdf | None:
        with suppress(pikepdf.PdfError, pikepdf.PasswordError):
            return pikepdf.open(cast(Path, self._pdf.source), inherit_page_attributes=False)
        return None


def _may_list_unused_resources(page: pikepdf.Page) -> bool:
    names = [*resources(page, "/XObject"), *resources(page, "/Font")]
    if not names:
        return False
    content = b"\n".join(stream.read_bytes() for stream in content_streams(page))
    return not all(_is_named(name.encode(errors="replace"), content) for name in names)


def _is_named(name: bytes, content: bytes) -> bool:
    return any(name + space in content for space in (b" ", b"\n", b"\r"))


def _pruned_copy(source: pikepdf.Pdf, number: int) -> bytes:
    source.pages[number - 1].remove_unreferenced_resources()
    output = io.BytesIO()
    with pikepdf.new() as single:
        single.add_pages_from(source, [number - 1], outlines="ignore")
        single.save(
            output,
            min_version=source.pdf_version,
            stream_decode_level=pikepdf.StreamDecodeLevel.none,
            fix_metadata_version=False,
            deterministic_id=True,
        )
    return output.getvalue()


def _plain_copy(pdf: Pdf, number: int) -> bytes:
    pieces: list[bytes] = []

    def write(_: object, data: int, size: int) -> int:
        pieces.append(ctypes.string_at(data, size))
        return 1

    sink = raw.FPDF_FILEWRITE(version=1)
    sink.WriteBlock = type(sink.WriteBlock)(write)
    single = raw.FPDF_CreateNewDocument()
    try:
        is_copied = raw.FPDF_ImportPagesByIndex(single, pdf.handle, (ctypes.c_int * 1)(number - 1), 1, 0)
        if not is_copied or not raw.FPDF_SaveAsCopy(single, sink, 0):
            raise PdfError(f"Error outputting page with index {number - 1}: {reason(raw.FPDF_ERR_PAGE)}")
    finally:
        raw.FPDF_CloseDocument(single)
    return b"".join(pieces)
