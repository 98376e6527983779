"""Look at a page, and find its text on it."""

from collections.abc import Sequence
from functools import partial

from pdf_assets.engines.layout.layer_words import layer_words
from pdf_assets.engines.layout.model import Geometry, Part
from pdf_assets.engines.layout.placing import place
from pdf_assets.engines.layout.scans import recognised_words, rules_in_pixels, skew_of
from pdf_assets.engines.layout.shapes import find_shapes
from pdf_assets.engines.layout.tags import read_tags
from pdf_assets.engines.ocr.recognise import Recognised
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.survey import Survey
from pdf_assets.engines.text_layer import TextLayerReading, read_text_layer


def page_geometry(
    page: PdfPage,
    text: str,
    reading: Recognised | None,
    parts: Sequence[Part],
    layer: TextLayerReading | None = None,
) -> Geometry:
    """`text` is the page's best. The result can draw the page as long as that stays open."""
    lines, survey = reading.lines if reading else [], Survey(page)
    recognised = recognised_words(lines)
    own = (
        layer_words(page, layer or read_text_layer(page))
        if not lines or (reading and reading.has_layer_text)
        else []
    )
    is_ocr_first = bool(recognised) and text.startswith(recognised[0].text)
    words = place(text, recognised + own if is_ocr_first else own + recognised)
    geometry = Geometry(text, *page.size, words, parts=parts)
    geometry.is_scan = len(recognised) > len(own) or (
        any(picture.rect.area > 0.5 for picture in survey.pictures)
        and 2 * survey.invisible_text_objects() > survey.text_objects()
    )
    if geometry.is_scan:
        geometry.skew = skew_of(lines)
        geometry.find_rules = partial(rules_in_pixels, page, geometry.skew)
    else:
        geometry.shapes, geometry.tags = find_shapes(page, survey), () if parts else read_tags(page)
    return geometry


def unseen_geometry(text: str, parts: Sequence[Part] = ()) -> Geometry:
    """For a page that cannot be looked at, or whose parts have their boxes, as fractions, already."""
    return Geometry(text, 1, 1, () if parts else place(text, []), parts=parts)
