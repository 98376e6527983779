"""Decide from a page's content whether it needs OCR, and why."""

from typing import Literal

from pdf_assets.engines.analysis.garbage import judge
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.survey import Rect, Survey, around
from pdf_assets.engines.pdf.text import has_ocr_marker

Reason = Literal["no_text", "stamp_only", "garbage", "partly_garbage", "outlines", "picture", "forced"]

# Areas are shares of the page.
_SIZEABLE = 0.05  # Larger than a logo.
_SIZEABLE_TOGETHER = 0.25  # A scan can be stored as strips or tiles.
_WHOLE_SCAN = 0.85
_MIN_PICTURE_DPI = 45  # Below this it is a tint or a gradient.
_COVERED_BY_TEXT = 0.06  # Of a picture: it is a background, or a scan that has been recognised before.
_SEGMENTS_OF_A_WORD, _SEGMENTS_OF_A_SENTENCE = 40, 700
_SCANT_CHARACTERS = 400


def ocr_reason(page: PdfPage, text: str) -> Reason | None:
    """Say why the page needs OCR, or None. `text` is the page's text layer as PDFium gives it."""
    survey = Survey(page)
    if not text.strip():
        if survey.pictures or survey.has_stamp_annotation():
            return "no_text"
        if survey.letter_segments() >= _SEGMENTS_OF_A_WORD:
            return "outlines"
        # Type that yields no characters at all; a page of spaces yields some.
        return "garbage" if not text and survey.text_objects() > survey.invisible_text_objects() else None
    verdict = judge(text, survey.unmapped_text())
    if verdict != "sound":
        return "garbage" if verdict == "garbage" else "partly_garbage"
    if (region := unread_pictures(survey)) and not (
        has_ocr_marker(page) or survey.invisible_text_objects() >= 3
    ):
        return "stamp_only" if region.area > _WHOLE_SCAN and len(text) < _SCANT_CHARACTERS else "picture"
    if len(text) < _SCANT_CHARACTERS and survey.letter_segments() >= _SEGMENTS_OF_A_SENTENCE + 10 * len(text):
        return "outlines"
    return None


def unread_pictures(survey: Survey) -> Rect | None:
    """The part of the page that holds sizeable pictures with little of the text layer over them."""
    rects = [picture.rect for picture in survey.pictures if picture.dpi >= _MIN_PICTURE_DPI]
    sizeable = [rect for rect in rects if rect.area >= _SIZEABLE]
    if sum(rect.area for rect in rects if rect.area < _SIZEABLE) >= _SIZEABLE_TOGETHER:
        sizeable.append(around(rects))
    unread = [rect for rect in sizeable if survey.text_cover(rect) < _COVERED_BY_TEXT]
    return around(unread) if unread else None
