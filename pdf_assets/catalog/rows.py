"""The catalogue's rows for one folder of the store."""

import json
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from pdf_assets.stages.best_text import best_text
from pdf_assets.stages.dates import Dates
from pdf_assets.stages.mentions import Mentions
from pdf_assets.stages.raw_pdf import RawPdf, page_count
from pdf_assets.store.document import Document
from pdf_assets.store.folder import Folder
from pdf_assets.store.records import Results

Row = dict[str, Any]


def document_rows(document: Document) -> Iterator[tuple[str, Row]]:
    """Pairs of table and row, without the content hash."""
    results = document.results()
    yield "documents", document_row(document, results)
    yield from source_rows(document)
    for stage, result in results.items():
        row = {"stage": stage, "is_lasting": result.is_lasting if result.error else None}
        yield "stage_results", row | result.model_dump(include={"status", "error", "seconds"})
    found = mentions_by_page(document, results)
    for page in best_text(document, results):
        line = next(found)
        yield (
            "pages",
            page._asdict() | {"error": _page_error(page.page, results), "language": line["language"]},
        )
        yield from (("mentions", mention | {"page": page.page}) for mention in line["mentions"])
    for date in date_rows(document, results):
        yield "dates", date


def source_rows(folder: Folder) -> Iterator[tuple[str, Row]]:
    for source in folder.sources():
        metadata = json.dumps(source.metadata, ensure_ascii=False) if source.metadata else None
        yield "sources", source.model_dump() | {"metadata": metadata}
        if source.sighting:
            yield "internal.sightings", {"sighting": source.sighting}


def document_row(document: Document, results: Results) -> Row:
    row = document.original.model_dump()
    if not (opened := results.get(RawPdf.name)):
        return row | {"status": "pending"}
    properties = opened.facts.get("properties")
    return row | {
        "status": opened.trouble or "ok",
        "error": opened.error,
        "page_count": page_count(results) or None,
        "is_repaired": opened.facts.get("is_repaired", False),
        "is_encrypted": opened.facts.get("is_encrypted", opened.trouble == "locked"),
        "properties": None if properties is None else json.dumps(properties, ensure_ascii=False),
    }


def date_rows(document: Document, results: Results) -> Iterator[Row]:
    if Dates.name in results and results[Dates.name].has_output:
        yield from map(json.loads, Dates.output.lines(document))


def mentions_by_page(document: Document, results: Results) -> Iterator[Row]:
    """One for each page in turn. It never runs out, so that pages can be paired with it in any case."""
    if Mentions.name in results and results[Mentions.name].has_output:
        yield from map(json.loads, Mentions.output.lines(document))
    yield from repeat({"language": None, "mentions": ()})


def _page_error(page: int, results: Results) -> str | None:
    errors = (
        f"{stage}: {result.page_errors[page]}"
        for stage, result in results.items()
        if page in result.page_errors
    )
    return " ".join(sorted(errors)) or None
