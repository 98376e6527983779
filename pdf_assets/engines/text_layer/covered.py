"""Find words that a page has but does not show, because a shape, a picture or an annotation hides them."""

import ctypes
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pypdfium2_raw as raw
from numpy.typing import NDArray

from pdf_assets.engines.pdf.pdfium import Handle, PdfPage
from pdf_assets.engines.pdf.render import render
from pdf_assets.engines.pdf.survey import Rect, Survey, to_shown
from pdf_assets.engines.text_layer import TextLayerReading
from pdf_assets.engines.text_layer.covers import FAINT, Cover, find_suspects, placed, text_object

_LONG_SIDE_PX = 1400
# What a proper redaction leaves under its box.
_PLACEHOLDER = re.compile(
    r"(?i)(?:[\W_]|x(?=x)|(?<=x)x|redact(?:ed|ion)?|confidential|privileged?|withheld|name|\(b\)\(\d\)|and)*"
)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")


class Covered(NamedTuple):
    text: str
    box: Rect


def covered_text(page: PdfPage, survey: Survey, layer: TextLayerReading) -> list[Covered]:
    """The objects' places and order name the suspects. Only then is the page drawn, to see what shows."""
    suspects = find_suspects(page, survey, layer)
    hidden = _unseen(page, layer, suspects) if len(suspects) > 1 else {}
    found = list(_passages(survey, layer, hidden)) if hidden else []
    words = {word for passage in found for word in passage.text.split()}
    is_stamped = len(found) > 2 and len(words) == 1 and _DATE.fullmatch(words.pop())  # By a redaction tool.
    return [] if is_stamped else found


def _unseen(page: PdfPage, layer: TextLayerReading, suspects: dict[int, Cover]) -> dict[int, bool]:
    """Keep the glyphs whose absence would change no pixel, each with whether its place is blank."""
    owners = {glyph: address for glyph in suspects if (address := text_object(page, glyph))}
    items: dict[int, Handle] = {
        address: ctypes.cast(address, raw.FPDF_PAGEOBJECT) for address in set(owners.values())
    }
    is_invisible = {
        a: raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        for a, item in items.items()
    }
    # An earlier OCR's words are invisible, or lie under the scan.
    is_scan = 2 * sum(cover.is_picture for cover in suspects.values()) > np.count_nonzero(
        layer.boxes[:, 2] > layer.boxes[:, 0]
    )
    owners = {
        g: a for g, a in owners.items() if not (suspects[g].is_picture and (is_scan or is_invisible[a]))
    }
    if not owners:
        return {}
    scale, matrix = _LONG_SIDE_PX / max(page.size), to_shown(page)
    places = {
        glyph: [side * scale for side in placed(matrix, *layer.boxes[glyph].tolist())] for glyph in owners
    }
    corners = np.array(list(places.values())).clip(0, _LONG_SIDE_PX)
    region = (
        *corners[:, :2].min(axis=0).astype(int).tolist(),
        *(corners[:, 2:].max(axis=0).astype(int) + 2).tolist(),
    )
    shown = _pixels(page, scale, region)
    for item in items.values():
        raw.FPDFPageObj_SetIsActive(item, False)
    try:
        change = abs(shown - _pixels(page, scale, region))
    finally:
        for item in items.values():
            raw.FPDFPageObj_SetIsActive(item, True)
    hidden = {}
    for glyph, address in owners.items():
        x0, y0, x1, y1 = (side - origin for side, origin in zip(places[glyph], region[:2] * 2, strict=True))
        dx, dy = (x1 - x0) / 6, (y1 - y0) / 4
        core = (
            slice(max(0, round(y0 + dy)), max(0, round(y1 - dy))),
            slice(max(0, round(x0 + dx)), max(0, round(x1 - dx))),
        )
        if not (pixels := shown[core]).size:
            continue
        if np.ptp(pixels) < FAINT and change[core].max() < FAINT:
            hidden[glyph] = bool(pixels.min() > 255 - FAINT)
        elif not (is_scan or is_invisible[address]) and change[core].max() < FAINT:
            # PDFium lists text that is drawn twice only once, and the second may be what shows.
            is_paper = (
                suspects[glyph].address and not suspects[glyph].is_picture and pixels.max() > 255 - FAINT
            )
            if not is_paper or _is_written_over(layer, glyph):
                hidden[glyph] = False
    return hidden | {glyph: False for glyph, cover in suspects.items() if cover.is_redaction}


def _is_written_over(layer: TextLayerReading, glyph: int) -> bool:
    left, top, right, bottom = layer.boxes.T
    x, y = (left[glyph] + right[glyph]) / 2, (top[glyph] + bottom[glyph]) / 2
    return bool(np.count_nonzero((left < x) & (x < right) & (bottom < y) & (y < top)) > 1)


def _pixels(page: PdfPage, scale: float, region: tuple[int, ...]) -> NDArray[np.int16]:
    (left, top, right, bottom), (width, height) = region, (max(1, round(side * scale)) for side in page.size)
    bitmap = render(page, right - left, bottom - top, grey=True, placed=(-left, -top, width, height))
    return np.asarray(bitmap.image(), np.int16)


def _passages(survey: Survey, layer: TextLayerReading, hidden: dict[int, bool]) -> Iterator[Covered]:
    """Yield the runs of words on a line that are mostly hidden."""
    origins = layer.origins().tolist()
    places = [index for index, glyph in enumerate(origins) if glyph in hidden]

    def glyphs_of(word: re.Match[str]) -> list[int]:
        return [origins[index] for index in range(*word.span()) if layer.units[index].isalnum()]

    def is_hidden(word: re.Match[str]) -> bool:
        if bisect_left(places, word.start()) == bisect_left(places, word.end()):
            return False
        own = glyphs_of(word) or origins[word.start() : word.end()]
        count = sum(glyph in hidden for glyph in own)
        return word[0] != "\n" and (count > 0.6 * len(own) or count > 2)

    for is_run, run in groupby(re.finditer(r"\n|[^\s\ufffe]+", layer.units), is_hidden):
        words = list(run) if is_run else []
        text = (
            " ".join(word[0] for word in words)
            .encode("utf-16-le", "surrogatepass")
            .decode("utf-16-le", "replace")
        )
        if sum(map(str.isalnum, text)) > 1 and not _PLACEHOLDER.fullmatch(text[:200]):
            glyphs = [glyph for word in words for glyph in glyphs_of(word) if glyph in hidden]
            # A web page's menu is often painted over, and drawn again elsewhere.
            if not glyphs or (all(map(hidden.get, glyphs)) and layer.units.count(text) > 1):
                continue
            corners = layer.boxes[glyphs].reshape(-1, 2)
            yield Covered(
                text, survey.shown([tuple(corners.min(axis=0).tolist()), tuple(corners.max(axis=0).tolist())])
            )
