"""From a query's tree to tantivy's query. Its own parser finds nothing for `(…) AND NOT "…"`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product

from tantivy import Occur, Query, Searcher

from pdf_assets.analysis.ngrams import gematria
from pdf_assets.search.marking import Marker
from pdf_assets.search.request import Options, has_tag
from pdf_assets.search.schema import SCHEMA, tag
from pdf_assets.search.syntax import Node, Not, Or, Phrase, wanted_phrases
from pdf_assets.search.variants import Variants

_REGEX_BYTES = 900  # tantivy's automata have at most 1,000 states.
_MAX_REGEX_PHRASES = 64
_EXACT_BOOST = 3


class Compiled:
    """`query` finds the pages, and `marker` the places in them."""

    def __init__(self, node: Node | None, options: Options, searcher: Searcher, variants: Variants) -> None:
        self._options, self._searcher = options, searcher
        self._variants = cache(
            lambda word: variants.of(word, fuzzy=options.fuzzy, sounds_like=options.sounds_like)
        )
        self._in_text = cache(self._text_query)
        self._uses_records = False
        wanted = list(wanted_phrases(node)) if node else []
        parts = [self._compile(node) if node else Query.all_query(), *options.filters()]
        if self._uses_records and wanted:
            # A record belongs to every page of its document, but is a hit by itself only on the first.
            in_text = _any([*map(self._in_text, wanted), has_tag(tag("first"))])
            parts.append(Query.const_score_query(in_text, 0))
        self.query = _all(parts)
        if cipher := options.gematria:
            self.marker = Marker(cipher=cipher, sums=frozenset(_sum(phrase, cipher) for phrase in wanted))
        else:
            self.marker = Marker([tuple(frozenset(self._variants(word)) for word in p.words) for p in wanted])

    def _compile(self, node: Node) -> Query:
        if isinstance(node, Phrase):
            in_record = None if self._options.gematria else self._phrase("record", node)
            if not (in_record and self._searcher.search(in_record, 1, count=False).hits):
                return self._in_text(node)
            self._uses_records = True
            return _any([self._in_text(node), in_record])
        if isinstance(node, Or):
            return _any(map(self._compile, node.parts))
        parts = (node,) if isinstance(node, Not) else node.parts
        musts = [self._compile(part) for part in parts if not isinstance(part, Not)]
        nots = [(Occur.MustNot, self._compile(part.part)) for part in parts if isinstance(part, Not)]
        musts = musts or [Query.const_score_query(Query.all_query(), 0)]
        return Query.boolean_query([*((Occur.Must, query) for query in musts), *nots])

    def _text_query(self, phrase: Phrase) -> Query:
        if not (cipher := self._options.gematria):
            return self._phrase("text", phrase)
        # No index knows the sums, so every page that passes the filters is read.
        marker, pages = Marker(cipher=cipher, sums=frozenset([_sum(phrase, cipher)])), []
        candidates = _all([Query.all_query(), *self._options.filters()])
        for _, address in self._searcher.search(candidates, max(1, self._searcher.num_docs)).hits:
            entry = self._searcher.doc(address)
            if any(marker.equal_runs(entry["wording"][0].decode())):
                pages.append(entry["key"][0])
        return Query.term_set_query(SCHEMA, "key", pages)

    def _phrase(self, field: str, phrase: Phrase) -> Query:
        choices = [self._variants(word) for word in phrase.words]
        best = [words[0] for words in choices]
        exact = (
            Query.phrase_query(SCHEMA, field, [*best])
            if best[1:]
            else Query.term_query(SCHEMA, field, best[0])
        )
        if all(len(words) == 1 for words in choices):
            return exact
        if len(choices) == 1:
            loose = Query.term_set_query(SCHEMA, field, choices[0])
        else:
            # No word needs so many groups that their combinations run away; the nearest variants are kept.
            varied = sum(len(words) > 1 for words in choices)
            most = max(1, int(_MAX_REGEX_PHRASES ** (1 / varied)))
            groups = [list(_regexes(words))[:most] for words in choices]
            loose = _any(Query.regex_phrase_query(SCHEMA, field, [*words]) for words in product(*groups))
        return _any([Query.boost_query(exact, _EXACT_BOOST), Query.const_score_query(loose, 0.001)])


def _regexes(words: Sequence[str]) -> Iterator[str]:
    group: list[str] = []
    size = 0
    for word in words:
        if (size := size + len(word.encode())) > _REGEX_BYTES and group:
            yield "|".join(group)
            group, size = [], len(word.encode())
        group.append(
            word[: _REGEX_BYTES // 4]
        )  # Folded words have no character that a regex takes for syntax.
    yield "|".join(group)


def _sum(phrase: Phrase, cipher: str) -> int:
    """A number stands for itself."""
    text = " ".join(phrase.words)
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else gematria(text, cipher)


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries]) if queries[1:] else queries[0]
