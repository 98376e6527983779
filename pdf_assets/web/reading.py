"""The page viewer."""

import json
import re
from contextlib import suppress

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from pdf_assets.catalog.publish import open_catalog
from pdf_assets.catalog.queries import Record, records
from pdf_assets.core.entitlement import IS_VISIBLE, Entitlement
from pdf_assets.core.errors import DocumentError
from pdf_assets.core.links import partition_link
from pdf_assets.sdk.outputs import page_count
from pdf_assets.search.marking import Marker
from pdf_assets.search.opening import open_finder
from pdf_assets.stages.searchable_pdf import SearchablePdf
from pdf_assets.web import pictures
from pdf_assets.web.access import TheDocument, TheReader
from pdf_assets.web.files import Number
from pdf_assets.web.searching import TheSearch
from pdf_assets.web.site import Site, TheSite, page
from pdf_assets.workers.worker import WorkerLostError

router = APIRouter()


@router.get("/read/{content_hash}", include_in_schema=False)
def turn_to(request: Request, document: TheDocument, page: int = 1) -> Response:
    number = min(max(page, 1), max(1, page_count(document.results())))
    return RedirectResponse(
        f"/read/{document.content_hash}/{number}?{request.url.remove_query_params('page').query}".rstrip("?")
    )


@router.get("/read/{content_hash}/{number}", include_in_schema=False)
def read(
    request: Request,
    document: TheDocument,
    number: Number,
    site: TheSite,
    reader: TheReader,
    asked: TheSearch,
) -> Response:
    content_hash = document.content_hash
    results, shown = document.results(), _rows(site, reader, content_hash, number)
    if not shown["document"] or (not shown["pages"] and (number != 1 or page_count(results))):
        raise HTTPException(404, "There is no such page.")
    marker, hit_pages, rects = Marker(), [], []
    if not asked.is_empty:
        found = open_finder(site.settings).find(asked.node, asked.options, reader)
        marker, hit_pages = found.marker, found.page_numbers(content_hash)
    if marker.patterns and shown["pages"]:
        with suppress(WorkerLostError, DocumentError):  # The text is still worth showing.
            rects = site.workers.call(pictures.locate, document, results, number, marker)
    [row] = shown["pages"] or [{"text": ""}]
    return page(
        request,
        "reader.html",
        document=shown["document"][0],
        sources=[_shown_source(source) for source in shown["sources"]],
        members=shown["members"],
        number=number,
        page=row,
        cells=shown["cells"],
        dates=shown["dates"],
        mentions=shown["mentions"],
        spans=marker.spans(row["text"]),
        notes=[note | {"spans": marker.spans(note["text"])} for note in shown["notes"]],
        findings=shown["findings"],
        rects=rects,
        hit_pages=hit_pages,
        # Behind tokens, readers are not operators.
        partition=(reader.is_total or not site.settings.jwt_secret)
        and partition_link(site.settings, content_hash),
        has_searchable=bool(SearchablePdf.name in results and results[SearchablePdf.name].files),
    )


def _rows(site: Site, reader: Entitlement, content_hash: str, number: int) -> dict[str, list[Record]]:
    of_document, of_page = "WHERE content_hash = $hash", "WHERE content_hash = $hash AND page = $page"
    queries = {
        "document": f"FROM documents {of_document}",
        "sources": f"FROM sources {of_document} AND {IS_VISIBLE} "
        "ORDER BY manifest IS NULL, uri, manifest_row",
        "members": "SELECT DISTINCT path, content_hash, error FROM sources "
        f"WHERE parent_hash = $hash AND {IS_VISIBLE} ORDER BY 1",
        "pages": f"FROM pages {of_page}",
        "notes": f"FROM notes {of_document} AND coalesce(page, 1) = $page ORDER BY rowid",
        "findings": f"FROM findings {of_document} AND coalesce(page, $page) = $page ORDER BY kind, detail",
        "cells": f"FROM table_cells {of_page} ORDER BY table_number, row_number, column_number",
        "dates": f"SELECT DISTINCT value FROM dates {of_page} ORDER BY 1",
        "mentions": f"SELECT DISTINCT kind, value, note FROM mentions {of_page} ORDER BY ALL",
    }
    values = {"hash": content_hash, "page": number, **reader.parameters}
    with open_catalog(site.settings) as catalog:
        return {
            name: records(
                catalog, query, **{key: value for key, value in values.items() if f"${key}" in query}
            )
            for name, query in queries.items()
        }


def _shown_source(source: Record) -> Record:
    is_on_the_web = re.match(r"(?i)https?://", source["url"] or "")
    return source | {
        "metadata": json.loads(source["metadata"] or "{}"),
        "url": is_on_the_web and source["url"],
    }
