"""What changed between two documents, page against page."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from pdf_assets.core.errors import UsageError
from pdf_assets.engines.analysis.changes import Token, differences, tokens_of
from pdf_assets.engines.analysis.words import Span
from pdf_assets.sdk.best_text import PageText, best_text
from pdf_assets.sdk.outputs import page_count
from pdf_assets.store.document import DocumentFolder

MAX_PAGES = 2000
_CONTEXT_WORDS = 6


@dataclass(frozen=True)
class Change:
    """Words that one document has where the other has none, or others."""

    old_page: int
    new_page: int
    before: str
    removed: str
    added: str
    after: str


class Marked(NamedTuple):
    """One document, with the places of its changes and of OCR's noise, by page."""

    pages: list[PageText]
    changed: dict[int, list[Span]]
    noise: dict[int, list[Span]]


class Comparison:
    """Case, accents, punctuation and line breaks make no difference, and neither do words that only moved."""

    def __init__(self, old: DocumentFolder, new: DocumentFolder) -> None:
        self.old, self.new = (Marked(_pages(document), {}, {}) for document in (old, new))
        self._old, self._new = (
            tokens_of((page.text, page.is_ocr) for page in side.pages) for side in (self.old, self.new)
        )
        self._differences = differences(self._old, self._new)
        for difference in self._differences:
            for marked, side in zip((self.old, self.new), difference, strict=True):
                for spans, tokens in ((marked.changed, side.changed), (marked.noise, side.noise)):
                    for token in tokens:
                        _add(spans.setdefault(token.page, []), token, marked.pages[token.page - 1].text)

    @property
    def noise_words(self) -> int:
        return sum(max(len(old.noise), len(new.noise)) for old, new in self._differences)

    @property
    def unread_pages(self) -> int:
        return sum(page.is_unread for page in (*self.old.pages, *self.new.pages))

    def changes(self) -> Iterator[Change]:
        for old, new in self._differences:
            if old.changed or new.changed:
                end = new.at + len(new.changed) + len(new.noise)
                yield Change(
                    _page_at(old.changed or self._old, 0 if old.changed else old.at),
                    _page_at(new.changed or self._new, 0 if new.changed else new.at),
                    _wording(self.new, self._new[max(0, new.at - _CONTEXT_WORDS) : new.at]),
                    _wording(self.old, old.changed),
                    _wording(self.new, new.changed),
                    _wording(self.new, self._new[end : end + _CONTEXT_WORDS]),
                )

    def old_page_for(self, new_page: int) -> int:
        """Find the old page that holds the middle of the new one."""
        first, last = (
            bisect_left(self._new, page, key=lambda token: token.page) for page in (new_page, new_page + 1)
        )
        middle, starts = (first + last) // 2, [(0, 0), *((old.at, new.at) for old, new in self._differences)]
        earlier = [start for start in starts if start[1] <= middle][-1]
        following = next((start for start in starts if start[1] > middle), (len(self._old), len(self._new)))
        return _page_at(self._old, max(earlier[0], following[0] - (following[1] - middle)))


def _pages(document: DocumentFolder) -> list[PageText]:
    if not 0 < (count := page_count(results := document.results())) <= MAX_PAGES:
        raise UsageError(
            f"{document.name_for_all(document.sources())} has {count:,} pages. From 1 to "
            f"{MAX_PAGES:,} can be compared."
        )
    return list(best_text(document, results))


def _add(spans: list[Span], token: Token, text: str) -> None:
    if spans and not any(map(str.isalnum, text[spans[-1][1] : token.start])):
        spans[-1] = spans[-1][0], token.end
    else:
        spans.append((token.start, token.end))


def _page_at(tokens: Sequence[Token], index: int) -> int:
    return tokens[min(index, len(tokens) - 1)].page if tokens else 1


def _wording(side: Marked, tokens: Sequence[Token]) -> str:
    by_page = [list(own) for _, own in groupby(tokens, lambda token: token.page)]
    return " ".join(
        " ".join(side.pages[own[0].page - 1].text[own[0].start : own[-1].end] for own in by_page).split()
    )
