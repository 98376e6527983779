"""From a query's tree to tantivy's query. Its own parser finds nothing for `(…) AND NOT "…"`."""

import re
from collections.abc import Callable
from functools import cache

from tantivy import Occur, Query, Searcher

from pdf_assets.core.entitlement import Entitlement
from pdf_assets.engines.analysis.ngrams import gematria
from pdf_assets.search.marking import Marker
from pdf_assets.search.phrases import Phrases, all_query, any_query
from pdf_assets.search.request import Options, has_tag, visible_to
from pdf_assets.search.schema import SCHEMA, tag
from pdf_assets.search.syntax import Node, Not, Or, Phrase, wanted_phrases
from pdf_assets.search.variants import Choice, Prefix, Variants

_EXACT_BOOST = 3


class Compiled:
    """A query, ready to run. `query` finds the pages, and `marker` the places in them."""

    def __init__(
        self,
        node: Node | None,
        options: Options,
        entitlement: Entitlement,
        searcher: Searcher,
        variants: Variants,
    ) -> None:
        self._options, self._searcher = options, searcher
        self._scope = all_query([visible_to(entitlement), *options.filters()])
        self._phrases = Phrases(searcher, variants, self._scope)
        self._choice = cache(
            lambda word: variants.of(word, fuzzy=options.fuzzy, sounds_like=options.sounds_like)
        )
        self._in_text, self._anywhere = cache(self._text_query), cache(self._text_or_record_query)
        self._uses_records = False
        wanted = list(dict.fromkeys(wanted_phrases(node))) if node else []
        parts = [_combine(node, self._anywhere) if node else Query.all_query(), self._scope]
        if node and wanted and self._uses_records:
            # A record belongs to every page of its document, but is a hit by itself only on the first.
            reasons = [*map(self._in_text, wanted), _combine(node, self._in_text), has_tag(tag("first"))]
            parts.append(Query.const_score_query(any_query(reasons), 0))
        self.query = all_query(parts)
        if cipher := options.gematria:
            self.marker = Marker(cipher=cipher, sums=frozenset(_sum(phrase, cipher) for phrase in wanted))
        else:
            self.marker = Marker(list(map(self._pattern, wanted)))

    def _pattern(self, phrase: Phrase) -> tuple[Choice, ...]:
        return tuple(map(self._choice, phrase.words))

    def _text_or_record_query(self, phrase: Phrase) -> Query:
        in_record = None if self._options.gematria else self._phrase("record", phrase)
        if not (in_record and self._searcher.search(in_record, 1, count=False).hits):
            return self._in_text(phrase)
        self._uses_records = True
        return any_query([self._in_text(phrase), in_record])

    def _text_query(self, phrase: Phrase) -> Query:
        if not (cipher := self._options.gematria):
            return self._phrase("text", phrase)
        # No index knows the sums, so every page that passes the filters is read.
        marker, pages = Marker(cipher=cipher, sums=frozenset([_sum(phrase, cipher)])), []
        for _, address in self._searcher.search(self._scope, max(1, self._searcher.num_docs)).hits:
            entry = self._searcher.doc(address)
            if any(marker.equal_runs(entry["wording"][0].decode())):
                pages.append(entry["key"][0])
        return Query.term_set_query(SCHEMA, "key", pages)

    def _phrase(self, field: str, phrase: Phrase) -> Query:
        typed, pattern = [word.removesuffix("*") for word in phrase.words], self._pattern(phrase)
        exact = (
            Query.phrase_query(SCHEMA, field, [*typed])
            if typed[1:]
            else Query.term_query(SCHEMA, field, typed[0])
        )
        if not any(isinstance(choice, Prefix) or len(choice) > 1 for choice in pattern):
            return exact
        loose = self._phrases.query(field, pattern, " ".join(phrase.words))
        return any_query([Query.boost_query(exact, _EXACT_BOOST), Query.const_score_query(loose, 0.001)])


def _combine(node: Node, query_for: Callable[[Phrase], Query]) -> Query:
    if isinstance(node, Phrase):
        return query_for(node)
    if isinstance(node, Or):
        return any_query(_combine(part, query_for) for part in node.parts)
    parts = (node,) if isinstance(node, Not) else node.parts
    musts = [_combine(part, query_for) for part in parts if not isinstance(part, Not)]
    nots = [(Occur.MustNot, _combine(part.part, query_for)) for part in parts if isinstance(part, Not)]
    musts = musts or [Query.const_score_query(Query.all_query(), 0)]
    return Query.boolean_query([*((Occur.Must, query) for query in musts), *nots])


def _sum(phrase: Phrase, cipher: str) -> int:
    """Give a phrase's sum, where a number stands for itself."""
    text = " ".join(phrase.words)
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else gematria(text, cipher)
