"""Chinese and Japanese that is set in columns, which are read downwards and from the right."""

import numpy as np

from pdf_assets.engines.text_layer.glyphs import LINE_END, Glyphs, Piece

_FIRST_IDEOGRAPHIC, _LAST_IDEOGRAPHIC = 0x2E80, 0xFFEF
_MIN_COLUMN = 3


def columns_in_order(glyphs: Glyphs) -> list[Piece] | None:
    """Give the page's text with each column on one line, or None if it has no columns."""
    is_ideographic = (glyphs.codes >= _FIRST_IDEOGRAPHIC) & (glyphs.codes <= _LAST_IDEOGRAPHIC)
    if np.count_nonzero(is_ideographic) < 2 * _MIN_COLUMN:
        return None
    left, top, right, bottom = glyphs.boxes[glyphs.ink].T
    width = np.maximum(right[1:] - left[1:], right[:-1] - left[:-1])
    drop, shift = top[:-1] - top[1:], abs((left + right)[1:] - (left + right)[:-1]) / 2
    goes_down = (is_ideographic[1:] | is_ideographic[:-1]) & (shift < 0.6 * width)
    goes_down &= (drop > 0.2 * width) & (drop < 1.7 * width)
    if 3 * np.count_nonzero(goes_down) < np.count_nonzero(is_ideographic):
        return None
    for step in np.flatnonzero(goes_down & glyphs.ends_line & ~glyphs.is_joined).tolist():
        glyphs.set_between(step, "")
    goes_back = (drop < -2 * width) & (shift > 0.6 * width)
    starts = np.concatenate(([0], np.flatnonzero((glyphs.ends_line & ~goes_down) | goes_back) + 1))
    lefts, bottoms = (np.minimum.reduceat(side, starts) for side in (left, bottom))
    rights, tops = (np.maximum.reduceat(side, starts) for side in (right, top))
    is_column = tops - bottoms > 0.8 * _MIN_COLUMN * (rights - lefts)
    is_beside = (
        (np.minimum(tops[1:], tops[:-1]) > np.maximum(bottoms[1:], bottoms[:-1]))
        & is_column[1:]
        & is_column[:-1]
    )
    distance = lefts[1:] - rights[:-1]
    widths = (rights - lefts)[1:]  # Up to twice the type's size, so neighbours can overlap.
    goes_right = is_beside & (distance > -0.5 * widths) & (distance < 3 * widths)
    runs = np.split(np.arange(len(starts)), np.flatnonzero(~goes_right) + 1)
    ends = np.append(starts[1:], len(glyphs.ink)) - 1
    lines = (range(glyphs.ink[starts[n]], glyphs.ink[ends[n]] + 1) for run in runs for n in run[::-1])
    pieces: list[Piece] = [piece for line in lines for piece in (line, LINE_END)]
    return pieces[:-1]
