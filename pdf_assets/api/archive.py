"""Search, query and read the results from Python."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from pdf_assets.api.lookup import content_hash_of
from pdf_assets.catalog.coverage import Coverage
from pdf_assets.catalog.publish import open_catalog, user_query
from pdf_assets.core.errors import UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.sdk.document import Document
from pdf_assets.search.finder import Hit, OtherReading
from pdf_assets.search.opening import open_finder, search_coverage
from pdf_assets.search.readings import spell_out
from pdf_assets.search.request import Options
from pdf_assets.search.syntax import parse
from pdf_assets.store.store import Store


class SearchResults(list[Hit]):
    """The hits, best first, with what `pdf-assets search` says beside them."""

    def __init__(
        self, hits: Iterable[Hit], total: int, read_as: str, others: list[OtherReading], gaps: Coverage
    ) -> None:
        super().__init__(hits)
        self.total, self.read_as, self.other_readings, self.not_searched = total, read_as, others, gaps


class Archive:
    """One home's results. Each call sees what has been published by then, and holds nothing open."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._store = settings, Store(settings)
        if not self._store.exists:
            raise UsageError(f"There is no store at {self._store.root}. Run `pdf-assets ingest` first.")

    def search(self, query: str = "", *, limit: int | None = None, **options: Any) -> SearchResults:
        """Find pages, by default all that match. `options` are the command's flags, such as `fuzzy=True`."""
        finder, how = open_finder(self._settings), Options(**options)
        node = parse(query) if query.strip() or not list(how.filters()) else None
        finder.require_collection(how.collection)
        hits = list((found := finder.find(node, how)).pages(limit))[:limit]
        others, gaps = finder.other_readings(query, node, found), search_coverage(self._settings, how)
        return SearchResults(hits, found.total, spell_out(node) if node else "", others, gaps)

    def sql(self, query: str, *parameters: object) -> pl.DataFrame:
        """Run a read-only query on the catalogue. Each `?` takes the next parameter."""
        with user_query(self._settings) as catalog:
            return pl.DataFrame(catalog.sql(query, params=parameters or None))

    def document(self, reference: str | os.PathLike[str]) -> Document:
        """Open the document with this path, URL, file name, record number, or start of a content hash."""
        folder = self._store.document(content_hash_of(self._settings, os.fspath(reference)))
        if not folder.is_archived:
            raise UsageError(f"{reference} is gone from {self._store.root}. Run `pdf-assets verify`.")
        return Document(folder, folder.results())

    def documents(self) -> Iterator[Document]:
        """Yield every document, in the order of their hashes."""
        with open_catalog(self._settings) as catalog:
            rows = catalog.execute(
                "SELECT content_hash FROM documents WHERE status != 'lost' ORDER BY 1"
            ).fetchall()
        return (self.document(content_hash) for (content_hash,) in rows)


def open_archive(home: str | os.PathLike[str] | None = None, **settings: Any) -> Archive:
    """Open the results in `home`, by default the configured one. Other settings can be given as keywords.

    Raises `UsageError` if there are none.
    """
    return Archive(Settings(**(settings if home is None else settings | {"home": home})))
