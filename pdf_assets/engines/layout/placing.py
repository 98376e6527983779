"""Find each word of a page's text among the words that were seen on the page."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from pdf_assets.engines.layout.model import Style, Word, new_word

_TOKEN = re.compile(r"\S+")
# What one round leaves over, because it stands elsewhere in the text, the next may match.
_SHORTEST_MATCHES = (8, 3, 1)
_UNSEEN = Word("", None, Style(0))


def place(text: str, seen: Sequence[Word]) -> list[Word]:
    """Cut the text into words, each with its box if it has one. Every character but white space is in one."""
    if (words := _in_step(text, seen)) is not None:
        return words
    if not text.strip():
        return []
    spans = np.array([token.span() for token in _TOKEN.finditer(text)], np.intp).reshape(-1, 2)
    sizes = spans[:, 1] - spans[:, 0]
    firsts = np.cumsum(sizes) - sizes
    offsets = np.arange(sizes.sum()) + np.repeat(spans[:, 0] - firsts, sizes)
    owners = _owners("".join(text.split()), seen)
    is_cut = np.zeros(len(owners), bool)
    is_cut[firsts] = True
    known = np.flatnonzero(owners >= 0)
    tokens = np.cumsum(is_cut)[known]
    is_cut[known[1:][(owners[known][1:] != owners[known][:-1]) & (tokens[1:] == tokens[:-1])]] = True
    starts = np.flatnonzero(is_cut)
    ends = offsets[np.append(starts[1:], len(owners)) - 1] + 1
    models = [*seen, _UNSEEN]
    found = zip(
        np.maximum.reduceat(owners, starts).tolist(), offsets[starts].tolist(), ends.tolist(), strict=True
    )
    return [models[owner]._replace(text=text[start:end], start=start) for owner, start, end in found]


def _in_step(text: str, seen: Sequence[Word]) -> list[Word] | None:
    """Place the words if the text has just these, in this order, which is usual."""
    words, end = [], 0
    for spelling, box, style, content_id, _ in seen:
        start = text.find(spelling, end)
        if start < 0:
            return None
        words.append(new_word((spelling, box, style, content_id, start)))
        end = start + len(spelling)
    return words if sum(map(len, text.split())) == sum([len(word[0]) for word in seen]) else None


def _owners(letters: str, seen: Sequence[Word]) -> NDArray[np.intp]:
    """Give each letter the index of the word that shows it, or -1."""
    ours, theirs = (
        np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        for text in (letters, "".join(word.text for word in seen))
    )
    words = np.repeat(np.arange(len(seen)), [len(word.text) for word in seen])
    owners, is_free = np.full(len(ours), -1), np.ones(len(theirs), bool)
    for shortest in _SHORTEST_MATCHES:
        wanted, offered = np.flatnonzero(owners < 0), np.flatnonzero(is_free)
        one, other = (
            codes.tobytes().decode("utf-32-le", "surrogatepass") for codes in (ours[wanted], theirs[offered])
        )
        for first, second, size in Levenshtein.editops(one, other, score_hint=64).as_matching_blocks():
            if size >= shortest:
                owners[wanted[first : first + size]] = words[matched := offered[second : second + size]]
                is_free[matched] = False
    return owners
