"""Where on a page its characters stand."""

import ctypes
import sys
from collections.abc import Iterable

import pypdfium2_raw as raw

from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.survey import Rect, Survey, around


def characters(page: PdfPage) -> str:
    """The text layer with one character for each that PDFium counts, so that offsets are its indexes."""
    handle = page.text_handle
    codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(raw.FPDFText_CountChars(handle)))
    return "".join(chr(min(code, sys.maxunicode)) for code in codes)


def rects_of(page: PdfPage, start: int, end: int) -> list[Rect]:
    survey, rects = Survey(page), []
    left, top, right, bottom = (ctypes.c_double() for _ in range(4))
    for index in range(raw.FPDFText_CountRects(page.text_handle, start, end - start)):
        raw.FPDFText_GetRect(page.text_handle, index, left, top, right, bottom)
        rects.append(survey.shown([(left.value, top.value), (right.value, bottom.value)]))
    return by_line(rects)


def by_line(rects: Iterable[Rect]) -> list[Rect]:
    """Merge the rectangles that are neighbours on one line."""
    lines: list[Rect] = []
    for rect in rects:
        if lines and lines[-1].top < (rect.top + rect.bottom) / 2 < lines[-1].bottom:
            lines[-1] = around([lines[-1], rect])
        else:
            lines.append(rect)
    return lines
