"""Find words that a page has but does not show, because a shape, a picture or an annotation hides them."""

import ctypes
import math
import re
from collections import deque
from collections.abc import Iterator
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np
import pypdfium2_raw as raw
from numpy.typing import NDArray

from pdf_assets.engines.pdf.pdfium import Handle, PdfPage
from pdf_assets.engines.pdf.render import render
from pdf_assets.engines.pdf.survey import Matrix, Rect, Survey, matrix_of, to_shown
from pdf_assets.engines.pdf.text import annotations
from pdf_assets.engines.text_layer import TextLayerReading

_SMALLEST = 4  # Points: a thinner shape is a rule.
_MOST_COVERS = 2000
_LONG_SIDE_PX, _FAINT = 1400, 24
_SEE_THROUGH = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET)
# What a proper redaction leaves under its box.
_PLACEHOLDER = re.compile(
    r"(?i)(?:[\W_]|x(?=x)|(?<=x)x|redact(?:ed|ion)?|confidential|privileged?|withheld|name|\(b\)\(\d\)|and)*"
)
_BARE = ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 5)
_GET_BOUNDS, _GET_FILL = (
    ctypes.cast(f, _BARE) for f in (raw.FPDFPageObj_GetBounds, raw.FPDFPageObj_GetFillColor)
)
_GET_MODE = ctypes.cast(raw.FPDFPath_GetDrawMode, ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3))
_GET_WIDTH = ctypes.cast(
    raw.FPDFPageObj_GetStrokeWidth, ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 2)
)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")


class Covered(NamedTuple):
    text: str
    box: Rect


class _Cover(NamedTuple):
    sides: tuple[float, float, float, float]  # Left, bottom, right and top, in the page's own coordinates.
    address: int | None  # None for an annotation.
    is_picture: bool = False
    is_redaction: bool = False


def covered_text(page: PdfPage, survey: Survey, layer: TextLayerReading) -> list[Covered]:
    """The objects' places and order name the suspects. Only then is the page drawn, to see what shows."""
    if not len(layer.boxes) or not (covers := [*_objects(survey), *_annotations(page)][:_MOST_COVERS]):
        return []
    left, top, right, bottom = layer.boxes.T
    glyphs = np.flatnonzero(right > left)
    glyphs = glyphs[np.argsort((top + bottom)[glyphs], kind="stable")]
    x, y = (left + right)[glyphs] / 2, (top + bottom)[glyphs] / 2
    suspects: dict[int, _Cover] = {}
    for cover, (low, high) in zip(
        covers, y.searchsorted([c.sides[1::2] for c in covers]).tolist(), strict=True
    ):
        if high - low > 1:
            level = x[low:high]
            inside = glyphs[low:high][(level > cover.sides[0]) & (level < cover.sides[2])].tolist()
            if len(inside) > 1 and _may_hide(page, survey, cover, min(inside)):
                suspects |= dict.fromkeys(inside, cover)
    hidden = _unseen(page, layer, suspects) if suspects else {}
    found = list(_passages(survey, layer, hidden)) if hidden else []
    words = {word for passage in found for word in passage.text.split()}
    is_stamped = len(found) > 2 and len(words) == 1 and _DATE.fullmatch(words.pop())  # By a redaction tool.
    return [] if is_stamped else found


def _objects(survey: Survey) -> Iterator[_Cover]:
    """Yield the pictures, and the solid shapes that are more than lines."""
    for addresses, kinds, matrix in survey.groups:
        for kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE):
            own = list(compress(addresses, map(kind.__eq__, kinds))) if kind in kinds else []
            boxes = np.zeros((len(own), 4), np.float32)
            slots = (
                range(boxes.ctypes.data + side, boxes.ctypes.data + boxes.nbytes, 16)
                for side in (0, 4, 8, 12)
            )
            deque(map(_GET_BOUNDS, own, *slots) if own else (), 0)
            least = _SMALLEST / (math.hypot(*matrix[:2]) or 1)
            for index in (
                np.flatnonzero((boxes[:, 2:] - boxes[:, :2]).min(axis=1) > least).tolist() if own else ()
            ):
                if kind == raw.FPDF_PAGEOBJ_IMAGE or _is_solid(own[index]):
                    yield _Cover(
                        _placed(matrix, *boxes[index].tolist()), own[index], kind == raw.FPDF_PAGEOBJ_IMAGE
                    )


def _is_solid(path: int) -> bool:
    """Say whether it is filled with an opaque colour, or drawn with a broad pen."""
    modes, width = (ctypes.c_int * 2)(), ctypes.c_float()
    _GET_MODE(path, ctypes.addressof(modes), ctypes.addressof(modes) + 4)
    if modes[0]:
        return _colour(path)[3] > 230
    if not (modes[1] and _GET_WIDTH(path, ctypes.addressof(width)) and width.value > _SMALLEST):
        return False
    return width.value * math.hypot(*matrix_of(ctypes.cast(path, raw.FPDF_PAGEOBJECT))[:2]) > _SMALLEST


def _placed(matrix: Matrix, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float, float, float]:
    if matrix == (1, 0, 0, 1, 0, 0):
        return x0, y0, x1, y1
    a, b, c, d, e, f = matrix
    xs, ys = (a * x0 + c * y0 + e, a * x1 + c * y1 + e), (b * x0 + d * y0 + f, b * x1 + d * y1 + f)
    return min(xs), min(ys), max(xs), max(ys)


def _annotations(page: PdfPage) -> Iterator[_Cover]:
    rect = raw.FS_RECTF()
    for annotation in annotations(page):
        if (kind := raw.FPDFAnnot_GetSubtype(annotation)) not in _SEE_THROUGH and raw.FPDFAnnot_GetRect(
            annotation, rect
        ):
            (x0, x1), (y0, y1) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
            yield _Cover((x0, y0, x1, y1), None, is_redaction=kind == raw.FPDF_ANNOT_REDACT)


def _may_hide(page: PdfPage, survey: Survey, cover: _Cover, glyph: int) -> bool:
    """Say whether it is drawn over the first glyph in it, or under it in the same colour."""
    if cover.address is None:
        return True
    if not (text := _text_object(page, glyph)):
        return False
    if survey.place_of(cover.address) > survey.place_of(text):
        return True
    ground, ink = _colour(cover.address)[:3], _colour(text)[:3]
    return (
        not cover.is_picture
        and min(ground) < 200
        and max(abs(a - b) for a, b in zip(ground, ink, strict=True)) < _FAINT
    )


def _text_object(page: PdfPage, glyph: int) -> int | None:
    return ctypes.cast(raw.FPDFText_GetTextObject(page.text_handle, glyph), ctypes.c_void_p).value


def _colour(address: int) -> list[int]:
    parts = (ctypes.c_uint * 4)()
    _GET_FILL(address, *(ctypes.addressof(parts) + 4 * slot for slot in range(4)))
    return list(parts)


def _unseen(page: PdfPage, layer: TextLayerReading, suspects: dict[int, _Cover]) -> dict[int, bool]:
    """Keep the glyphs whose absence would change no pixel, each with whether its place is blank."""
    owners = {glyph: address for glyph in suspects if (address := _text_object(page, glyph))}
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
    scale = _LONG_SIDE_PX / max(page.size)
    shown = _pixels(page, scale)
    for item in items.values():
        raw.FPDFPageObj_SetIsActive(item, False)
    try:
        change = abs(shown - _pixels(page, scale))
    finally:
        for item in items.values():
            raw.FPDFPageObj_SetIsActive(item, True)
    hidden, matrix = {}, to_shown(page)
    for glyph, address in owners.items():
        x0, y0, x1, y1 = (side * scale for side in _placed(matrix, *layer.boxes[glyph].tolist()))
        dx, dy = (x1 - x0) / 6, (y1 - y0) / 4
        core = (
            slice(max(0, round(y0 + dy)), max(0, round(y1 - dy))),
            slice(max(0, round(x0 + dx)), max(0, round(x1 - dx))),
        )
        if not (pixels := shown[core]).size:
            continue
        if np.ptp(pixels) < _FAINT and change[core].max() < _FAINT:
            hidden[glyph] = bool(pixels.min() > 255 - _FAINT)
        elif not (is_scan or is_invisible[address]) and change[core].max() < _FAINT:
            # PDFium lists text that is drawn twice only once, and the second may be what shows.
            is_paper = (
                suspects[glyph].address and not suspects[glyph].is_picture and pixels.max() > 255 - _FAINT
            )
            if not is_paper or _is_written_over(layer, glyph):
                hidden[glyph] = False
    return hidden | {glyph: False for glyph, cover in suspects.items() if cover.is_redaction}


def _is_written_over(layer: TextLayerReading, glyph: int) -> bool:
    left, top, right, bottom = layer.boxes.T
    x, y = (left[glyph] + right[glyph]) / 2, (top[glyph] + bottom[glyph]) / 2
    return bool(np.count_nonzero((left < x) & (x < right) & (bottom < y) & (y < top)) > 1)


def _pixels(page: PdfPage, scale: float) -> NDArray[np.int16]:
    width, height = (max(1, round(side * scale)) for side in page.size)
    return np.asarray(render(page, width, height, grey=True).image(), np.int16)


def _passages(survey: Survey, layer: TextLayerReading, hidden: dict[int, bool]) -> Iterator[Covered]:
    """Yield the runs of words on a line that are mostly hidden."""
    origins = layer.origins().tolist()

    def glyphs_of(word: re.Match[str]) -> list[int]:
        return [origins[index] for index in range(*word.span()) if layer.units[index].isalnum()]

    def is_hidden(word: re.Match[str]) -> bool:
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
