"""The words in the index that may stand for a typed one: by its start, its spelling or its sound."""

from dataclasses import dataclass
from functools import cached_property

import tantivy


@dataclass(frozen=True)
class Prefix:
    """Every word that begins so."""

    start: str

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and word.startswith(self.start)


Choice = Prefix | frozenset[str]  # The words that will do at one place in a phrase.


class Variants:
    def __init__(self, searcher: tantivy.Searcher) -> None:
        self._searcher = searcher

    def of(self, word: str, *, fuzzy: bool, sounds_like: bool) -> Choice:
        if word.endswith("*"):
            return Prefix(word[:-1])
        found = [word]
        if fuzzy and (edits := (len(word) >= 3) + (len(word) >= 6)):
            from rapidfuzz import distance, process

            near = process.extract(
                word, self._all, scorer=distance.OSA.distance, score_cutoff=edits, limit=None
            )
            found += [other for other, _, _ in near]
        if sounds_like and _has_a_sound(word):
            from jellyfish import soundex

            sound = soundex(word)
            found += [
                other for other in self.starting(word[0]) if _has_a_sound(other) and soundex(other) == sound
            ]
        return frozenset(found)

    def starting(self, prefix: str) -> list[str]:
        terms = (self._searcher.terms_with_prefix(field, prefix) for field in ("text", "record"))
        return [term for listed in terms for term, _ in listed]

    @cached_property
    def _all(self) -> list[str]:
        return self.starting("")


def _has_a_sound(word: str) -> bool:
    """Say whether Soundex applies, which knows only English letters."""
    return word.isascii() and word.isalpha()
