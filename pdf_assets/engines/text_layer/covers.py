"""Find the shapes, pictures and annotations that lie over a page's text, or under it in its colour."""

import ctypes
import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import compress, pairwise, repeat
from typing import NamedTuple

import numpy as np
import pypdfium2_raw as raw
from numpy.typing import NDArray

from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.survey import Matrix, Survey, matrix_of, then
from pdf_assets.engines.pdf.text import annotations
from pdf_assets.engines.text_layer import TextLayerReading

_SMALLEST = 4  # Points: a thinner shape is a rule.
_MOST_COVERS, _MOST_SEGMENTS = 2000, 400
FAINT = 24  # Of 255: a smaller difference in colour does not show.
_SEE_THROUGH = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET)
_BARE = ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 5)
_GET_BOUNDS, _GET_FILL = (
    ctypes.cast(f, _BARE) for f in (raw.FPDFPageObj_GetBounds, raw.FPDFPageObj_GetFillColor)
)
_GET_PEN = ctypes.cast(raw.FPDFPageObj_GetStrokeColor, _BARE)
_GET_MODE = ctypes.cast(raw.FPDFPath_GetDrawMode, ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3))
_GET_WIDTH = ctypes.cast(
    raw.FPDFPageObj_GetStrokeWidth, ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 2)
)


class Cover(NamedTuple):
    sides: tuple[float, float, float, float]  # Left, bottom, right and top, in the page's own coordinates.
    address: int | None  # None for an annotation.
    is_picture: bool = False
    is_redaction: bool = False
    matrix: Matrix = (1, 0, 0, 1, 0, 0)  # Of the forms that it is in.


def find_suspects(page: PdfPage, survey: Survey, layer: TextLayerReading) -> dict[int, Cover]:
    """Give each glyph that something may hide, by its index, with that thing."""
    if not len(layer.boxes) or not (covers := [*_objects(survey), *_annotations(page)][:_MOST_COVERS]):
        return {}
    left, top, right, bottom = layer.boxes.T
    glyphs = np.flatnonzero(right > left)
    glyphs = glyphs[np.argsort((top + bottom)[glyphs], kind="stable")]
    x, y = (left + right)[glyphs] / 2, (top + bottom)[glyphs] / 2
    suspects: dict[int, Cover] = {}
    for cover, (low, high) in zip(
        covers, y.searchsorted([c.sides[1::2] for c in covers]).tolist(), strict=True
    ):
        if high - low > 1:
            level = x[low:high]
            inside = low + np.flatnonzero((level > cover.sides[0]) & (level < cover.sides[2]))
            if len(inside) > 1 and _may_hide(page, survey, cover, int(glyphs[inside].min())):
                suspects |= dict.fromkeys(
                    glyphs[inside[_is_painted(cover, x[inside], y[inside])]].tolist(), cover
                )
    return suspects


def _objects(survey: Survey) -> Iterator[Cover]:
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
                    yield Cover(
                        placed(matrix, *boxes[index].tolist()),
                        own[index],
                        kind == raw.FPDF_PAGEOBJ_IMAGE,
                        matrix=matrix,
                    )


def _is_solid(path: int) -> bool:
    """Say whether it is filled with an opaque colour, or drawn with a broad pen."""
    modes, width = _modes(path), ctypes.c_float()
    if modes[0]:
        return _colour(path)[3] > 230
    if not (modes[1] and _GET_WIDTH(path, ctypes.addressof(width)) and width.value > _SMALLEST):
        return False
    return width.value * math.hypot(*matrix_of(ctypes.cast(path, raw.FPDF_PAGEOBJECT))[:2]) > _SMALLEST


def placed(matrix: Matrix, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float, float, float]:
    if matrix == (1, 0, 0, 1, 0, 0):
        return x0, y0, x1, y1
    a, b, c, d, e, f = matrix
    xs, ys = (a * x0 + c * y0 + e, a * x1 + c * y1 + e), (b * x0 + d * y0 + f, b * x1 + d * y1 + f)
    return min(xs), min(ys), max(xs), max(ys)


def _annotations(page: PdfPage) -> Iterator[Cover]:
    rect = raw.FS_RECTF()
    for annotation in annotations(page):
        if (kind := raw.FPDFAnnot_GetSubtype(annotation)) not in _SEE_THROUGH and raw.FPDFAnnot_GetRect(
            annotation, rect
        ):
            (x0, x1), (y0, y1) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
            yield Cover((x0, y0, x1, y1), None, is_redaction=kind == raw.FPDF_ANNOT_REDACT)


def _may_hide(page: PdfPage, survey: Survey, cover: Cover, glyph: int) -> bool:
    """Say whether it is drawn over the first glyph in it, or under it in the same colour."""
    if cover.address is None:
        return True
    if not (text := text_object(page, glyph)):
        return False
    if survey.place_of(cover.address) > survey.place_of(text):
        return True
    ground, ink = (
        _colour(cover.address, _GET_FILL if _modes(cover.address)[0] else _GET_PEN)[:3],
        _colour(text)[:3],
    )
    return (
        not cover.is_picture
        and min(ground) < 200
        and max(abs(a - b) for a, b in zip(ground, ink, strict=True)) < FAINT
    )


def _is_painted(cover: Cover, x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Say which points a path covers. Its bounds also take in a frame's middle, and a line's mitres."""
    item, modes = ctypes.cast(cover.address or 0, raw.FPDF_PAGEOBJECT), (ctypes.c_int(), ctypes.c_int())
    if not cover.address or cover.is_picture or (count := raw.FPDFPath_CountSegments(item)) > _MOST_SEGMENTS:
        return np.ones(len(x), bool)
    raw.FPDFPath_GetDrawMode(item, *modes)
    a, b, c, d, e, f = then(matrix_of(item), cover.matrix)
    u, v, width = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetStrokeWidth(item, width)
    reach = width.value * math.hypot(a, b) / 2 * bool(modes[1].value)
    corners: list[complex] = []
    following: list[int] = []  # For each corner, the next one of its outline. The last leads to the first.
    first = 0
    for index, segment in enumerate(map(raw.FPDFPath_GetPathSegment, repeat(item), range(count))):
        raw.FPDFPathSegment_GetPoint(segment, u, v)
        if index and raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_MOVETO:
            following[-1] = index
        else:
            first = index
        following.append(first)
        corners.append(complex(a * u.value + c * v.value + e, b * u.value + d * v.value + f))
    if modes[0].value and _is_box(corners, cover.sides):
        return np.ones(len(x), bool)
    start, points = np.array(corners, complex)[:, None], x + 1j * y
    side = start[following] - start
    along = (points - start) * side.conj()
    rises = (start.imag <= y).astype(np.int8) - ((start + side).imag <= y)
    turns = (rises * (rises * along.imag > 0)).sum(axis=0)
    is_filled = turns % 2 == 1 if modes[0].value == raw.FPDF_FILLMODE_ALTERNATE else turns != 0
    is_painted: NDArray[np.bool_] = is_filled & bool(modes[0].value)
    if 2 * reach > _SMALLEST:
        nearest = start + side * np.clip(along.real / np.maximum(abs(side) ** 2, 1e-9), 0, 1)
        is_painted |= (abs(points - nearest) < reach).any(axis=0)
    return is_painted


def _is_box(corners: list[complex], sides: tuple[float, float, float, float]) -> bool:
    """Say whether an outline goes once around its bounds, as most do."""
    if len(corners) not in (4, 5):
        return False
    twice_the_area = sum((a.conjugate() * b).imag for a, b in pairwise([*corners, corners[0]]))
    return abs(twice_the_area) > 1.999 * (sides[2] - sides[0]) * (sides[3] - sides[1])


def text_object(page: PdfPage, glyph: int) -> int | None:
    return ctypes.cast(raw.FPDFText_GetTextObject(page.text_handle, glyph), ctypes.c_void_p).value


def _modes(path: int) -> list[int]:
    """Give how it is filled, and whether it is stroked."""
    modes = (ctypes.c_int * 2)()
    _GET_MODE(path, ctypes.addressof(modes), ctypes.addressof(modes) + 4)
    return list(modes)


def _colour(address: int, get: Callable[..., int] = _GET_FILL) -> list[int]:
    parts = (ctypes.c_uint * 4)()
    get(address, *(ctypes.addressof(parts) + 4 * slot for slot in range(4)))
    return list(parts)
