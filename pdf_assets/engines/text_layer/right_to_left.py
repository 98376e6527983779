"""Put lines of Arabic and Hebrew in logical order, from where their glyphs stand.

PDFium reverses runs of such letters, which goes wrong for ligatures, for vowel marks, and wherever a line
is drawn in pieces.
"""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2_raw as raw

from pdf_assets.engines.analysis.dictionary import frequency
from pdf_assets.engines.text_layer.glyphs import LINE_END, Glyphs, Piece

_IN_ORDER = re.compile("\u0644[\u0622\u0623\u0625\u0627]|\u0627?\u0644\u0644\u0647")  # Lam-alef, and Allah.
_LETTERS = re.compile("[\u0621-\u064a]*")
# Over a letter for each glyph's direction: R, L, D for a digit, N for others, and a space.
_LEFT_TO_RIGHT_RUN = re.compile(r"L(?:[LDN ]*[LD])?|D(?:N?D)*")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[RDN ]*R)?")
_DIRECTIONS = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D"}
_MIRRORED = str.maketrans("()[]{}", ")(][}{")
# Gaps in ems: where PDFium has a space, where it has nothing to say, and where it has none.
_GAP_IF_SPACED, _GAP, _GAP_IF_JOINED = 0.1, 0.18, 0.35


class _Place(NamedTuple):
    """Where a character stands, seen along its own line, which may be turned."""

    position: int
    turn: complex
    left: float
    right: float
    baseline: float
    em: float


@dataclass
class _Cluster:
    """A glyph with its marks. `positions` are in logical order."""

    positions: list[int]
    left: float
    right: float
    direction: str


def lines_in_order(glyphs: Glyphs) -> list[Piece] | None:
    """Give the page's text in logical order, or None if it has no such words."""
    if glyphs.text.isascii() or np.count_nonzero(glyphs.is_right_to_left) < 2:
        return None
    pieces: list[Piece] = []
    for line in _lines(glyphs):
        first, last = line[0].position, line[-1].position
        if np.count_nonzero(glyphs.is_right_to_left[first : last + 1]) > 1:
            pieces += (*_in_logical_order(glyphs, line), LINE_END)
        else:
            pieces += (range(glyphs.ink[first], glyphs.ink[last] + 1), LINE_END)
    return pieces[:-1]


def _places(glyphs: Glyphs) -> Iterator[_Place]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    boxes = glyphs.boxes[glyphs.ink].tolist()
    for position, (index, box) in enumerate(zip(glyphs.ink.tolist(), boxes, strict=True)):
        raw.FPDFText_GetCharOrigin(glyphs.handle, index, x, y)
        raw.FPDFText_GetMatrix(glyphs.handle, index, matrix)
        turn = max((1 + 0j, -1j, -1 + 0j, 1j), key=lambda turn: (complex(matrix.a, matrix.b) * turn).real)
        left, right = sorted((complex(*corner) * turn).real for corner in (box[:2], box[2:]))
        em = abs(raw.FPDFText_GetFontSize(glyphs.handle, index) * complex(matrix.c, matrix.d))
        yield _Place(position, turn, left, right, (complex(x.value, y.value) * turn).imag, em)


def _lines(glyphs: Glyphs) -> Iterator[list[_Place]]:
    """Yield the runs of characters that share a baseline. A mark goes with the line that it is near."""
    line: list[_Place] = []
    anchor = None
    for place in _places(glyphs):
        is_mark = _is_mark(glyphs, place.position)
        if anchor and (
            place.turn != anchor.turn
            or abs(place.baseline - anchor.baseline) > (0.85 if is_mark else 0.42) * max(place.em, anchor.em)
        ):
            yield line
            line, anchor = [], None
        line.append(place)
        anchor = anchor or (None if is_mark else place)
    yield line


def _is_mark(glyphs: Glyphs, position: int) -> bool:
    return bool(unicodedata.combining(glyphs.character(position)))


def _in_logical_order(glyphs: Glyphs, line: list[_Place]) -> Iterator[Piece]:
    clusters, em = _clusters(glyphs, line), sorted(place.em for place in line)[len(line) // 2]
    shown: list[_Cluster | None] = [*clusters[:1]]  # From the left. None is a space.
    for before, after in pairwise(clusters):
        shown += [None, after] if _are_apart(glyphs, before, after, em) else [after]
    kinds = "".join(cluster.direction if cluster else " " for cluster in shown)
    is_from_right = 2 * kinds.count("R") > kinds.count("L")
    for run in (_LEFT_TO_RIGHT_RUN if is_from_right else _RIGHT_TO_LEFT_RUN).finditer(kinds):
        shown[run.start() : run.end()] = shown[run.start() : run.end()][::-1]
        for number in () if is_from_right else re.finditer("D(?:N?D)*", run[0][::-1]):
            inside = slice(run.start() + number.start(), run.start() + number.end())
            shown[inside] = shown[inside][::-1]
    ordered = shown[::-1] if is_from_right else shown
    _turn_brackets(glyphs, [position for cluster in ordered if cluster for position in cluster.positions])
    for cluster in ordered:
        yield from (
            (range(index, index + 1) for index in glyphs.ink[cluster.positions].tolist()) if cluster else " "
        )


def _clusters(glyphs: Glyphs, line: list[_Place]) -> list[_Cluster]:
    """Group a line's characters by glyph, from the left."""
    clusters: list[_Cluster] = []
    marks = [place for place in line if _is_mark(glyphs, place.position)]
    bases = [place for place in line if not _is_mark(glyphs, place.position)]
    for position, _, left, right, *_ in bases or marks:
        if clusters and (left, right) == (clusters[-1].left, clusters[-1].right):
            clusters[-1].positions.append(position)
        else:
            direction = _DIRECTIONS.get(unicodedata.bidirectional(glyphs.character(position)), "N")
            clusters.append(_Cluster([position], left, right, direction))
    for cluster in clusters:
        if (
            cluster.direction == "R"
            and len(cluster.positions) > 1
            and _is_reversed(glyphs, cluster.positions)
        ):
            cluster.positions.reverse()
    clusters.sort(key=lambda cluster: cluster.left + cluster.right)
    letters = [cluster for cluster in clusters if cluster.direction in "RL"] or clusters
    for mark in marks if bases else ():
        x = (mark.left + mark.right) / 2
        # A glyph that stands for a letter and its mark has its box divided between them.
        halves = [c for c in letters if min(abs(mark.left - c.right), abs(mark.right - c.left)) < 0.001]
        base = min(halves or letters, key=lambda cluster: max(cluster.left - x, x - cluster.right))
        base.positions.append(mark.position)
        if halves:
            base.left, base.right = min(base.left, mark.left), max(base.right, mark.right)
    return clusters


def _is_reversed(glyphs: Glyphs, positions: list[int]) -> bool:
    """Say whether a ligature is reversed. It is not if its font names it by a presentation form."""
    letters = "".join(map(glyphs.character, positions))
    if _IN_ORDER.fullmatch(letters) or _IN_ORDER.fullmatch(letters[::-1]):
        return not _IN_ORDER.fullmatch(letters)
    start, end = int(glyphs.ink[positions[0]]), int(glyphs.ink[positions[-1]]) + 1
    before = _LETTERS.findall(glyphs.text[max(0, start - 20) : start][::-1])[0][::-1]
    after = _LETTERS.findall(glyphs.text[end : end + 20])[0]
    return frequency(before + letters[::-1] + after, "ar") >= frequency(before + letters + after, "ar")


def _are_apart(glyphs: Glyphs, before: _Cluster, after: _Cluster, em: float) -> bool:
    if {before.direction, after.direction} == {"L", "R"}:
        return True
    steps = [min(a, b) for a in before.positions for b in after.positions if abs(a - b) == 1]
    least = _GAP if not steps else _GAP_IF_JOINED if glyphs.is_joined[steps[0]] else _GAP_IF_SPACED
    if steps and glyphs.ends_line[steps[0]]:
        least = _GAP
    return after.left - before.right > least * em


def _turn_brackets(glyphs: Glyphs, positions: list[int]) -> None:
    """Mirror a line's brackets if they close before they open. Fonts name them by look or by meaning."""
    indexes = [index for index in glyphs.ink[positions].tolist() if ord(glyphs.text[index]) in _MIRRORED]
    if len(indexes) > 1 and glyphs.text[indexes[0]] in ")]}" and glyphs.text[indexes[-1]] in "([{":
        glyphs.edits.update((index, glyphs.text[index].translate(_MIRRORED)) for index in indexes)
