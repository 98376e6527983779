"""The indexed words that may stand for a typed one: by its start, spelling, sound or stem."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import tantivy

from pdf_assets.search.schema import tag
from pdf_assets.search.spellings import script_of, sound_of, stemmer, writes_vowels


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
        self._sounds: dict[tuple[int, bool], dict[str, list[str]]] = {}

    def of(self, word: str, *, fuzzy: bool, sounds_like: bool, any_script: bool = False) -> Choice:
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
        if any_script and word.isalpha() and len(word) > 2:
            found += self._in_other_scripts(word)
        return frozenset(found)

    def forms(self, word: str, language: str) -> frozenset[str]:
        """Give the words that have its stem."""
        from rapidfuzz import distance

        stem = (stem_of := stemmer(language))(word)
        start = word[: distance.Prefix.similarity(word, stem[: max(2, len(stem) - 1)])]
        return frozenset(
            other for other in (self.starting(start) if len(start) > 1 else ()) if stem_of(other) == stem
        )

    def _in_other_scripts(self, word: str) -> Iterator[str]:
        for script, others in self._by_script.items():
            if script != script_of(word):
                has_vowels = writes_vowels(word) and writes_vowels(others[0])
                if (key := (script, has_vowels)) not in self._sounds:
                    by_sound = defaultdict(list)
                    for other in others:
                        by_sound[sound_of(other, has_vowels=has_vowels)].append(other)
                    self._sounds[key] = by_sound
                if len(sound := sound_of(word, has_vowels=has_vowels)) > 1:
                    yield from self._sounds[key].get(sound, ())

    @cached_property
    def _by_script(self) -> dict[int, list[str]]:
        scripts = defaultdict(list)
        for word in self._all:
            if len(word) > 2 and word.isalpha():
                scripts[script_of(word)].append(word)
        return scripts

    def starting(self, prefix: str) -> list[str]:
        terms = (self._searcher.terms_with_prefix(field, prefix) for field in ("text", "record"))
        return [term for listed in terms for term, _ in listed]

    @cached_property
    def languages(self) -> list[str]:
        return [
            term.removeprefix(tag("language"))
            for term, _ in self._searcher.terms_with_prefix("tag", tag("language"))
        ]

    @cached_property
    def _all(self) -> list[str]:
        return self.starting("")


def _has_a_sound(word: str) -> bool:
    """Say whether Soundex applies, which knows only English letters."""
    return word.isascii() and word.isalpha()
