"""The catalogue's rows for one folder of the store."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import repeat
from typing import Any

from pikepdf.models.metadata import decode_pdf_date

from pdf_assets.stages.archived_links import ArchivedLinks
from pdf_assets.stages.best_text import best_text
from pdf_assets.stages.dates import Dates
from pdf_assets.stages.mentions import Mentions
from pdf_assets.stages.names import Names
from pdf_assets.stages.raw_pdf import RawPdf, page_count
from pdf_assets.store.document import Document
from pdf_assets.store.message import MESSAGE_FILE, Message
from pdf_assets.store.records import Results, Source

Row = dict[str, Any]


def document_rows(document: Document) -> Iterator[tuple[str, Row]]:
    """Pairs of table and row, without the content hash."""
    results, sources = document.results(), document.sources()
    yield "documents", document_row(document, results, sources)
    yield from source_rows(sources)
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
    if Names.name in results and results[Names.name].has_output:
        yield from (("mentions", json.loads(line)) for line in Names.output.lines(document))
    if ArchivedLinks.name in results and results[ArchivedLinks.name].files:
        yield from (("archived_links", json.loads(line)) for line in ArchivedLinks.output.lines(document))
    if message := message_of(document, results):
        yield "messages", _message_row(message, document.content_hash)


def source_rows(sources: Sequence[Source]) -> Iterator[tuple[str, Row]]:
    for source in sources:
        metadata = json.dumps(source.metadata, ensure_ascii=False) if source.metadata else None
        yield "sources", source.model_dump() | {"metadata": metadata}
        if source.sighting:
            yield "internal.sightings", {"sighting": source.sighting}


def document_row(document: Document, results: Results, sources: Sequence[Source]) -> Row:
    row = document.original.model_dump() | {"name": document.name_for_all(sources)}
    if not (opened := results.get(RawPdf.name)):
        return row | {"status": "pending"}
    properties = opened.facts.get("properties")
    said = properties if isinstance(properties, dict) else {}
    return row | {
        "mime_type": opened.facts.get("mime_type", row["mime_type"]),
        "title": said.get("Title"),
        "author": said.get("Author"),
        "created_at": _utc(said.get("CreationDate")),
        "modified_at": _utc(said.get("ModDate")),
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


def message_of(document: Document, results: Results) -> Message | None:
    is_mail = RawPdf.name in results and MESSAGE_FILE in results[RawPdf.name].files
    return Message.model_validate_json(document.read(MESSAGE_FILE)) if is_mail else None


def _message_row(message: Message, content_hash: str) -> Row:
    return {
        "sender": next(iter(message.labels("from", "sender")), None),
        "recipients": message.labels("to", "cc", "bcc"),
        "subject": message.subject,
        "date": message.date and message.date.replace(tzinfo=None),
        "message_id": message.message_id,
        "in_reply_to": message.references[-1] if message.references else None,
        "thread": next(iter(message.references), message.message_id or content_hash),
    }


def _utc(pdf_date: object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if isinstance(pdf_date, str):
            date = decode_pdf_date(pdf_date)
            return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    return None


def _page_error(page: int, results: Results) -> str | None:
    errors = (
        f"{stage}: {result.page_errors[page]}"
        for stage, result in results.items()
        if page in result.page_errors
    )
    return " ".join(sorted(errors)) or None
