"""What search takes for a word. Case, accents, width, punctuation and line breaks make no difference."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

Span = tuple[int, int]

# In scripts that are written without spaces each character is a word, so any run of them is a phrase.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
BARRIER = "\ufff9"  # Between a page's text and its notes. It is a word of its own, so no phrase crosses it.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "ـ": ""}
)
_HYPHEN_MARKS = "\x02\ufffe"  # PDFium's, where a word goes on in the next line.


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        if character in _HYPHEN_MARKS or (kind == "Cf" and character != "\u200b") or _is_accent(character):
            folded = ""
        elif kind[0] not in "LNM":
            folded = " "
        else:
            parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
            letters = (
                part if unicodedata.category(part)[0] in "LNM" else " "
                for part in parts
                if not _is_accent(part)
            )
            folded = "".join(letters).translate(_PLAIN_LETTERS)
            folded = f" {folded} " if folded and _UNSPACED.match(character) else folded
        self[code] = folded
        return folded


def _is_accent(character: str) -> bool:
    return bool(unicodedata.combining(character)) or "\ufe00" <= character <= "\ufe0f"


_FOLDING = _Folding({ord(BARRIER): f" {BARRIER} "})


def fold(text: str) -> str:
    """The words, with spaces between them."""
    return text.translate(_FOLDING)


def words(text: str) -> list[str]:
    return fold(text).split()


def unfold(text: str, spans: Iterable[Span]) -> list[Span]:
    """Map spans of `fold(text)` to spans of `text`."""
    if text.isascii() and len(fold(text)) == len(text):
        return list(spans)
    ends = list(accumulate(map(len, map(_FOLDING.__getitem__, map(ord, text)))))
    # The end takes in the accents that follow the last letter.
    return [
        (bisect_right(ends, start), bisect_right(ends, ends[bisect_left(ends, end)])) for start, end in spans
    ]
