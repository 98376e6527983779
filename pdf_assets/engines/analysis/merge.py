"""Decide what a page's text is when there is both a text layer and a reading by OCR."""

import re
import unicodedata
from itertools import pairwise


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())


class KnownText:
    """Text that a page already has, against which recognised lines are checked so that none is doubled."""

    def __init__(self, text: str) -> None:
        words = words_of(text)
        self._words, self._pairs = set(words), set(pairwise(words))

    def holds(self, line: str, share: float = 0.5) -> bool:
        """Whether this share of the line's pairs of neighbouring words is there."""
        words = words_of(line)
        if len(words) < 2:
            return self._words.issuperset(words)
        return sum(pair in self._pairs for pair in pairwise(words)) >= share * (len(words) - 1)
