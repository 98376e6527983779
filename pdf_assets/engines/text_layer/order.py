"""Put a page's lines in reading order where they were drawn in another. Distances are in type heights."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdf_assets.engines.text_layer.glyphs import HYPHEN, LINE_END, Glyphs, Piece

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_GUTTER = 0.8
_MIN_ROWS = 3
_MIN_PROSE_CHARACTERS = 16
_SHORT_CELL_CHARACTERS = 40


class _Segment(NamedTuple):
    """A stretch of a line without a wide gap."""

    indexes: range
    left: float
    right: float
    middle: float
    height: float


Row = list[_Segment]


def lines_in_order(glyphs: Glyphs) -> list[Piece] | None:
    """Give the page's text in reading order, or None if the drawing order is that."""
    is_cut = glyphs.ends_line | (abs(glyphs.gap) > _GUTTER * glyphs.size) & ~glyphs.is_joined
    starts = np.concatenate(([0], np.flatnonzero(is_cut) + 1))
    is_scrambled = _is_drawn_upwards(glyphs) or _is_drawn_by_column(glyphs)
    if not (is_scrambled or _crosses_gutters(glyphs, starts)):
        return None
    segments = _segments(glyphs, starts)
    if is_scrambled:
        rows = _rows_by_position(segments)
    else:
        lines = glyphs.line_starts.searchsorted(starts, "right").tolist()
        rows = [
            [segment for _, segment in row]
            for _, row in groupby(zip(lines, segments, strict=True), lambda x: x[0])
        ]
    ordered = list(_with_columns_apart(glyphs, rows))
    if ordered == rows and not is_scrambled:
        return None
    pieces: list[Piece] = []
    for row in ordered:
        pieces += (piece for segment in row for piece in (segment.indexes, " "))
        pieces[-1] = "" if glyphs.at(row[-1].indexes[-1]) == HYPHEN else LINE_END
    return pieces[:-1]


def _extents(glyphs: Glyphs, starts: NDArray[np.intp]) -> tuple[NDArray[np.float32], ...]:
    """Give the left, right, middle and height of the stretches that begin at `starts`."""
    ends = np.append(starts[1:], len(glyphs.ink)) - 1
    centre = (starts + ends) // 2
    middle = (glyphs.top[centre] + glyphs.bottom[centre]) / 2
    return glyphs.left[starts], glyphs.right[ends], middle, glyphs.height[centre]


def _is_drawn_upwards(glyphs: Glyphs) -> bool:
    """Say whether much of the text is in lines that are drawn just before the line above them."""
    starts = np.concatenate(([0], np.flatnonzero(glyphs.ends_line & ~glyphs.is_level) + 1))
    left, right, middle, height = _extents(glyphs, starts)
    is_early = np.zeros(len(starts), bool)
    for ahead in (1, 2):
        rise, size = middle[ahead:] - middle[:-ahead], height[ahead:]
        overlaps = (left[ahead:] < right[:-ahead]) & (left[:-ahead] < right[ahead:])
        is_early[:-ahead] |= overlaps & (rise > 0.8 * size) & (rise < 4 * size)
    sizes = np.diff(starts, append=len(glyphs.ink))[is_early]
    return len(sizes) >= _MIN_ROWS - 1 and bool(sizes.sum() > 0.3 * len(glyphs.ink) and sizes.mean() > 6)


def _is_drawn_by_column(glyphs: Glyphs) -> bool:
    """Say whether the page is mostly a table whose rows are made of cells that were drawn far apart."""
    starts = glyphs.line_starts
    sizes = np.diff(starts, append=len(glyphs.ink))
    is_short = sizes < _SHORT_CELL_CHARACTERS
    if np.count_nonzero(is_short) < 15 or 2 * sizes[is_short].sum() < len(glyphs.ink):
        return False
    _, _, middle, height = _extents(glyphs, starts)
    lines = np.argsort(-middle, kind="stable")
    is_numeric = (glyphs.codes[starts] >= ord("0")) & (glyphs.codes[starts] <= ord("9"))
    rows = np.split(lines, np.flatnonzero(-np.diff(middle[lines]) > 0.15 * height[lines][1:]) + 1)
    broken = [
        row
        for row in rows
        if len(row) >= 3
        and np.diff(np.sort(row)).min() >= 5
        and is_numeric[row].any()
        and is_short[row].all()
    ]
    return len(broken) >= 5 and bool(2 * sum(sizes[row].sum() for row in broken) > len(glyphs.ink))


def _crosses_gutters(glyphs: Glyphs, starts: NDArray[np.intp]) -> bool:
    """Say whether the text often goes from one long stretch to another beside it."""
    left, right, middle, height = _extents(glyphs, starts)
    is_long = np.diff(starts, append=len(glyphs.ink)) >= _MIN_PROSE_CHARACTERS
    is_beside = (left[1:] > right[:-1]) & (abs(middle[1:] - middle[:-1]) < 1.2 * height[1:])
    return bool(np.count_nonzero(is_beside & is_long[1:] & is_long[:-1]) >= _MIN_ROWS)


def _segments(glyphs: Glyphs, starts: NDArray[np.intp]) -> list[_Segment]:
    lasts = glyphs.ink[np.append(starts[1:], len(glyphs.ink)) - 1]
    ranges = map(range, glyphs.ink[starts].tolist(), (lasts + 1).tolist())
    return list(map(_Segment, ranges, *(values.tolist() for values in _extents(glyphs, starts))))


def _rows_by_position(segments: list[_Segment]) -> list[Row]:
    rows: list[Row] = []
    for segment in sorted(segments, key=lambda segment: -segment.middle):
        if rows and rows[-1][0].middle - segment.middle < 0.4 * min(segment.height, rows[-1][0].height):
            rows[-1].append(segment)
        else:
            rows.append([segment])
    return [sorted(row, key=lambda segment: segment.left) for row in rows]


def _with_columns_apart(glyphs: Glyphs, rows: list[Row]) -> Iterator[Row]:
    """Yield the rows, but a block of them that holds columns of prose as one column after the other."""
    start = 0
    while start < len(rows):
        end, edges = _block_from(rows, start)
        columns = _columns(rows[start:end], edges) if end - start >= _MIN_ROWS else []
        if len(columns) > 1 and all(_is_prose(glyphs, column) for column in columns):
            yield from (row for column in columns for row in _with_columns_apart(glyphs, column))
            start = end
        else:  # Prose may begin below a table. Trying every row would take quadratic time.
            yield from rows[start : (start := start + max(1, (end - start) // 3))]


def _block_from(rows: list[Row], start: int) -> tuple[int, list[int]]:
    """Find the rows from `start` on that leave a gutter open, and an x inside each gutter."""
    near = [segment for row in rows[start : start + 2 * _MIN_ROWS] for segment in row]
    size = rows[start][0].height
    leftmost = min(segment.left for segment in near)
    beside = (s for s in near if s.left > leftmost + 5 * size and len(s.indexes) >= _MIN_PROSE_CHARACTERS)
    edges, end = sorted({round(segment.left - 0.4 * _GUTTER * size) for segment in beside}), start
    while end < len(rows) and edges:
        still_open = edges.copy()
        for segment in rows[end]:
            del still_open[bisect_right(still_open, segment.left) : bisect_left(still_open, segment.right)]
        drop = rows[end - 1][0].middle - rows[end][0].middle if end > start else 0
        if not still_open or not -3 * size < drop < 4.5 * size:
            break
        edges, end = still_open, end + 1
    return end, edges


def _columns(rows: list[Row], edges: list[int]) -> list[list[Row]]:
    columns: dict[int, list[Row]] = {}
    for row in rows:
        for number, part in groupby(row, lambda segment: bisect_left(edges, segment.left)):
            columns.setdefault(number, []).append(list(part))
    return [columns[number] for number in sorted(columns)]


def _is_prose(glyphs: Glyphs, column: list[Row]) -> bool:
    """Say whether most lines fill the column with words, and go on with the sentence of the line before."""
    texts = [" ".join(glyphs.text[s.indexes.start : s.indexes.stop] for s in row) for row in column]
    left, right = min(row[0].left for row in column), max(row[-1].right for row in column)
    full = sum(
        row[-1].right - row[0].left > 0.7 * (right - left)
        and len(row) <= 2
        and len(_NOT_LETTERS.sub("", text)) > max(_MIN_PROSE_CHARACTERS, 0.6 * len(text))
        for row, text in zip(column, texts, strict=True)
    )
    running = sum(text[0].isalpha() and not text[0].isupper() for text in texts[1:])
    return len(column) >= 2 and full >= 0.55 * len(column) and running >= 0.4 * (len(column) - 1)
