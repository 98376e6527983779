"""Text, Markdown, tables and searchable PDFs, under the names that the documents came with."""

import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pdf_assets.core.errors import DocumentError
from pdf_assets.core.filenames import common_folder
from pdf_assets.export.destination import Destination, safe_stem
from pdf_assets.export.items import Item
from pdf_assets.sdk.best_text import best_text
from pdf_assets.sdk.document import Document
from pdf_assets.sdk.outputs import LAYOUT
from pdf_assets.sdk.table import workbook
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.searchable_pdf import SearchablePdf
from pdf_assets.stages.text import Text
from pdf_assets.store.records import Results, StageResult


class NamedExport(ABC):
    """With `keeps_folders`, files lie as they were found, from the deepest folder that holds them all."""

    def __init__(self, items: Sequence[Item], destination: Destination, keeps_folders: bool = False) -> None:
        self._destination = destination
        places = [source["place"] for item in items for source in item.sources]
        self._top = len(common_folder(places)) if keeps_folders else None
        self._bearers: dict[str, set[str]] = defaultdict(set)
        for item in items:
            for source in item.sources:
                self._bearers[_folded(self._stem(source))].add(item.document.content_hash)

    @abstractmethod
    def write(self, item: Item) -> None: ...

    def _stem(self, source: dict[str, Any]) -> str:
        folders = [] if self._top is None else source["place"][self._top :].split("/")[:-1]
        return "/".join(map(safe_stem, [*filter(None, folders), source["name"]]))

    def _stems(self, item: Item) -> list[str]:
        """Give a file name for each name that it was found under.

        A name that documents share gets part of the hash.
        """
        stems = {_folded(stem): stem for stem in map(self._stem, reversed(item.sources))}
        suffix = f"-{item.document.content_hash[:8]}"
        return [stem + suffix * (len(self._bearers[folded]) > 1) for folded, stem in stems.items()]


class TextExport(NamedExport):
    def write(self, item: Item) -> None:
        made(results := item.document.results(), Text.name)
        text = "".join(f"{page.text}\n\f" for page in best_text(item.document, results))
        for stem in self._stems(item):
            self._destination.write(f"{stem}.txt", text.encode())


class MarkdownExport(NamedExport):
    def write(self, item: Item) -> None:
        text = _laid_out(item).markdown().encode()
        for stem in self._stems(item):
            self._destination.write(f"{stem}.md", text)


class CsvExport(NamedExport):
    def write(self, item: Item) -> None:
        for table in _laid_out(item).tables():
            for stem in self._stems(item):
                self._destination.write(f"{stem}.table-{table.number}.csv", table.csv().encode())


class XlsxExport(NamedExport):
    def write(self, item: Item) -> None:
        if tables := list(_laid_out(item).tables()):
            data = workbook(tables)
            for stem in self._stems(item):
                self._destination.write(f"{stem}.xlsx", data)


def _laid_out(item: Item) -> Document:
    made(results := item.document.results(), LAYOUT)
    return Document(item.document, results)


class PdfExport(NamedExport):
    def write(self, item: Item) -> None:
        results = item.document.results()
        searchable = results.get(SearchablePdf.name)
        if made(results, Ocr.name).facts.get("pages_with_words") and not (searchable and searchable.error):
            file = made(results, SearchablePdf.name).files[0]
        else:
            file = made(results, RawPdf.name).files[0]
        for stem in self._stems(item):
            self._destination.copy(f"{stem}.pdf", item.document.open(file))
        if searchable and searchable.error:
            raise DocumentError(f"It was copied without the recognised words. {searchable.error}")


def made(results: Results, stage: str) -> StageResult:
    """Give a stage's result, or raise `DocumentError` if it has no output."""
    if (result := results.get(stage)) and result.has_output:
        return result
    raise DocumentError((result and result.error) or f"Its {stage} is not made yet. Run `pdf-assets ingest`.")


def _folded(name: str) -> str:
    """Fold a name as macOS and Windows do to compare it."""
    return unicodedata.normalize("NFC", name).casefold()
