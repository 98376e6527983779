"""Phrases: words that stand close together on a line, turned so that they read upright."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pdf_assets.engines.layout.model import Box, Word
from pdf_assets.engines.layout.rules import Rule
from pdf_assets.engines.layout.wording import BULLETS, CAPTION

_NUMBER = re.compile(r"[(\[<>≤≥~±+\-–−$€£¥#*.\s]{0,4}\d[\d.,'\s/:±–−()%-]*(?:[%)\]*†‡€$]{1,4}|\s?[a-zA-Z])?")
_AMOUNT = re.compile(r"[-−$]?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+\.\d+)")  # Two are never one value.
_NO_VALUE = re.compile(r"(?i)[-–—−‒.…:*†‡#x]{1,3}|\(?n[./]?[ad]\.?\)?|\([a-z]\)")
_LEADER = re.compile(r"[.·…_]{2,}|[-=]{4,}|[.·…]")
_LEANS_RIGHT = re.compile(f"[{BULLETS}$€£¥<>≤≥]")
_WIDE_GAP, _GAP_OF_NUMBERS = 0.85, 0.42  # In type sizes.


@dataclass(slots=True, eq=False)
class Phrase:
    words: list[Word]
    left: float
    top: float
    right: float
    bottom: float
    size: float
    text: str = ""  # Without a leader of dots.

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def turn(self) -> int:
        return self.words[0].style.turn


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_value(text: str) -> bool:
    """Say whether it is a number, or what a table has in place of one."""
    return bool(_NUMBER.fullmatch(text) or _NO_VALUE.fullmatch(text))


def is_leader(text: str) -> bool:
    return _LEADER.fullmatch(text) is not None


def to_phrases(words: Iterable[Word], turn: int, skew: float, uprights: Sequence[Rule] = ()) -> list[Phrase]:
    """Group words, which all have boxes, in their order. `uprights` are sorted, and part what they cross."""
    phrases: list[Phrase] = []
    places = [rule.place for rule in uprights]
    last, phrase = Box(0, 0, 0, 0), None
    for word in words:
        assert word.box
        left, top, right, bottom = box = word.box.turned(turn, skew) if turn or skew else word.box
        size = word.style.size
        if phrase and word.text[0] in ".·…_" and is_leader(word.text) and top < phrase.middle < bottom:
            phrase.words.append(word)
            continue
        if (
            phrase
            and word.style.turn == phrase.words[0].style.turn
            and min(bottom, last[3]) - max(top, last[1]) > 0.3 * min(size, phrase.size)
            and _is_close(phrase, word, max(left - last[2], last[0] - right))
            and not (places and _is_parted(uprights, places, last, box))
        ):
            phrase.words.append(word)
            phrase.left, phrase.right = min(phrase.left, left), max(phrase.right, right)
            if size > phrase.size and len(phrase.words) == 2:  # It began with a mark or a bullet.
                phrase.top, phrase.bottom, phrase.size = top, bottom, size
        else:
            phrases.append(phrase := Phrase([word], left, top, right, bottom, size))
        last = box
    for phrase in phrases:
        _finish(phrase)
    return phrases


def _is_close(phrase: Phrase, word: Word, gap: float) -> bool:
    before, size = phrase.words[-1], max(word.style.size, phrase.size)
    if gap < _GAP_OF_NUMBERS * size:
        return not (
            word.text[-1].isdigit() and _AMOUNT.fullmatch(word.text) and _AMOUNT.fullmatch(before.text)
        )
    if len(phrase.words) == 1 and _LEANS_RIGHT.fullmatch(before.text):
        return gap < 6 * size
    if gap > _WIDE_GAP * size or _LEANS_RIGHT.fullmatch(word.text):
        return len(phrase.words) == 2 and bool(CAPTION.match(f"{phrase.words[0].text} {before.text}"))
    return not (is_value(word.text) and is_value(before.text))


def _is_parted(uprights: Sequence[Rule], places: Sequence[float], one: Box, other: Box) -> bool:
    left, right = (one, other) if one.left < other.left else (other, one)
    between = uprights[bisect_left(places, left.right - 2) : bisect_left(places, right.left + 2)]
    return any(rule.start < (one.top + one.bottom) / 2 < rule.end for rule in between)


def _finish(phrase: Phrase) -> None:
    texts = [word.text for word in phrase.words]
    while len(texts) > 1 and is_leader(texts[-1]):
        texts.pop()
    phrase.text = " ".join(texts)
    if phrase.text.endswith("....") and (bare := phrase.text.rstrip(".")):
        # A dot is about half as wide as a letter.
        phrase.right = phrase.left + phrase.width * 2 * len(bare) / (len(bare) + len(phrase.text))
        phrase.text = bare


def to_rows(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
    """Group the phrases that are level, from the top and from the left."""
    rows: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.top + phrase.bottom):
        if rows and phrase.middle - rows[-1][0].middle < 0.42 * max(phrase.size, rows[-1][0].size):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]
