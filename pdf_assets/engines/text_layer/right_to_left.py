"""Put Arabic and Hebrew in logical order where PDFium's reversal of a line goes too far."""

import re
import unicodedata

import numpy as np

from pdf_assets.engines.analysis.dictionary import frequency
from pdf_assets.engines.text_layer.glyphs import Glyphs

_IN_ORDER = re.compile("\u0644[\u0622\u0623\u0625\u0627]|\u0627?\u0644\u0644\u0647")  # Lam-alef, and Allah.
_SCRIPTS_TOUCH = re.compile(
    "[A-Za-z](?=[\u05d0-\u05ea\u0621-\u064a])|[\u05d0-\u05ea\u0621-\u064a](?=[A-Za-z])"
)
_LETTERS = re.compile("[\u0621-\u064a]*")
_REACH = 4


def repair(glyphs: Glyphs) -> None:
    if glyphs.text.isascii() or not (glyphs.is_right_to_left[1:] & glyphs.is_right_to_left[:-1]).any():
        return
    _turn_ligatures(glyphs)
    for position in np.flatnonzero(glyphs.is_right_to_left).tolist():
        if _is_mark(glyphs, position) and int(glyphs.ink[position]) not in glyphs.edits:
            _attach_mark(glyphs, position)
    for found in _SCRIPTS_TOUCH.finditer(glyphs.text):
        glyphs.add_space(glyphs.position_of(found.start()))


def _turn_ligatures(glyphs: Glyphs) -> None:
    """Turn back the letters of one glyph, which are in logical order until their line is reversed."""
    is_same = (glyphs.left[1:] == glyphs.left[:-1]) & (glyphs.right[1:] == glyphs.right[:-1])
    is_same &= glyphs.is_joined & glyphs.is_level & glyphs.is_right_to_left[1:] & glyphs.is_right_to_left[:-1]
    edges = np.flatnonzero(np.diff(is_same, prepend=False, append=False))
    for first, last in edges.reshape(-1, 2).tolist():
        indexes = glyphs.ink[first : last + 1].tolist()
        letters = "".join(map(glyphs.at, indexes))
        bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
        if len(bare) == 1:
            glyphs.edits.update(zip(indexes, bare + letters.replace(bare, ""), strict=True))
        elif bare and _is_reversed(glyphs.text, indexes[0], indexes[-1] + 1, bare):
            glyphs.edits.update(zip(indexes, letters[::-1], strict=True))


def _is_reversed(text: str, start: int, end: int, letters: str) -> bool:
    """Say whether a ligature is reversed. It is not if its font names it by a presentation form."""
    if _IN_ORDER.fullmatch(letters) or _IN_ORDER.fullmatch(letters[::-1]):
        return not _IN_ORDER.fullmatch(letters)
    before, after = (
        _LETTERS.findall(side)[0] for side in (text[max(0, start - 20) : start][::-1], text[end : end + 20])
    )
    as_given, turned = (frequency(before[::-1] + part + after, "ar") for part in (letters, letters[::-1]))
    return turned >= as_given


def _is_mark(glyphs: Glyphs, position: int) -> bool:
    return bool(unicodedata.combining(glyphs.character(position)))


def _attach_mark(glyphs: Glyphs, mark: int) -> None:
    """Move a vowel mark behind the letter that it stands on, and close the space that it made in the word."""
    near = range(max(0, mark - _REACH), min(len(glyphs.ink), mark + _REACH + 1))
    letters = [position for position in near if not _is_mark(glyphs, position)]
    before = max((position for position in letters if position < mark), default=None)
    after = min((position for position in letters if position > mark), default=None)
    x = (glyphs.left[mark] + glyphs.right[mark]) / 2
    sides = [side for side in (before, after) if side is not None and glyphs.character(side).isalpha()]
    if not sides:
        return
    base = min(sides, key=lambda side: max(glyphs.left[side] - x, x - glyphs.right[side], 0))
    index, target = int(glyphs.ink[mark]), int(glyphs.ink[base])
    glyphs.edits[target], glyphs.edits[index] = glyphs.at(target) + glyphs.text[index], ""
    if before is not None and after is not None:
        height = glyphs.height[before]
        is_level = abs(glyphs.bottom[before] - glyphs.bottom[after]) < 0.5 * height
        if is_level and abs(glyphs.left[before] - glyphs.right[after]) < 0.13 * height:
            for step in (step for step in range(before, after) if not glyphs.is_joined[step]):
                glyphs.set_between(step, "")
