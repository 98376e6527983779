"""The page viewer, and the pictures and files that it links to."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Annotated
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from pdf_assets.catalog.publish import open_catalog
from pdf_assets.catalog.queries import Record, records
from pdf_assets.catalog.searching import open_finder
from pdf_assets.errors import DocumentError
from pdf_assets.search.marking import Marker
from pdf_assets.settings import MEGABYTE
from pdf_assets.stages.raw_pdf import page_count
from pdf_assets.stages.searchable_pdf import SearchablePdf
from pdf_assets.stages.thumbnails import Thumbnails
from pdf_assets.store.document import Document
from pdf_assets.store.records import Results
from pdf_assets.store.store import is_content_hash
from pdf_assets.web import pictures
from pdf_assets.web.searching import TheSearch
from pdf_assets.web.site import Site, TheSite, page
from pdf_assets.workers.worker import WorkerLostError

router = APIRouter()

Number = Annotated[int, Path(ge=0, le=2**31 - 1)]
_CACHED = {"Cache-Control": "private, max-age=600"}


@router.get("/read/{content_hash}", include_in_schema=False)
def turn_to(request: Request, content_hash: str, site: TheSite, page: int = 1) -> Response:
    number = min(max(page, 1), max(1, page_count(_document(site, content_hash).results())))
    return RedirectResponse(
        f"/read/{content_hash}/{number}?{request.url.remove_query_params('page').query}".rstrip("?")
    )


@router.get("/read/{content_hash}/{number}", include_in_schema=False)
def read(request: Request, content_hash: str, number: Number, site: TheSite, asked: TheSearch) -> Response:
    document = _document(site, content_hash)
    results, shown = document.results(), _rows(site, content_hash, number)
    if not shown["document"] or (not shown["pages"] and (number != 1 or page_count(results))):
        raise HTTPException(404, "There is no such page.")
    marker, hit_pages, rects = Marker(), [], []
    if not asked.is_empty:
        found = open_finder(site.settings).find(asked.node, asked.options)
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
        dates=shown["dates"],
        mentions=shown["mentions"],
        spans=marker.spans(row["text"]),
        rects=rects,
        hit_pages=hit_pages,
        has_searchable=bool(SearchablePdf.name in results and results[SearchablePdf.name].files),
    )


@router.get("/documents/{content_hash}/pages/{number}/thumbnail")
def thumbnail(content_hash: str, number: Number, site: TheSite) -> Response:
    """A PNG, 700 px on the long side; or the picture, if none was made."""
    document, results = _with_page(site, content_hash, number)
    if Thumbnails.name not in results:
        return picture(content_hash, number, site)
    with Thumbnails.output.reader(document, results[Thumbnails.name]) as png:
        if data := png(number):
            return Response(data, media_type="image/png", headers=_CACHED)
    raise HTTPException(404, "This page could not be drawn.")


@router.get("/documents/{content_hash}/pages/{number}/picture")
def picture(content_hash: str, number: Number, site: TheSite) -> Response:
    """A JPEG that is large enough to read, drawn on request."""
    try:
        data = site.workers.call(pictures.draw, *_with_page(site, content_hash, number), number)
    except WorkerLostError as lost:
        raise DocumentError(f"This page could not be drawn ({lost}).") from None
    return Response(data, media_type="image/jpeg", headers=_CACHED)


@router.get("/documents/{content_hash}/original")
def original(content_hash: str, site: TheSite) -> Response:
    """The file as it arrived."""
    document = _document(site, content_hash)
    if any(result.trouble == "infected" for result in document.results().values()):
        raise HTTPException(403, "It is infected, so it is not handed out.")
    return _download(document, document.original.file, document.original.name)


@router.get("/documents/{content_hash}/searchable.pdf")
def searchable_pdf(content_hash: str, site: TheSite) -> Response:
    """The PDF with the recognised words as a text layer, if OCR added any."""
    document = _document(site, content_hash)
    if not ((result := document.results().get(SearchablePdf.name)) and result.files):
        raise HTTPException(404, "It has no searchable copy.")
    return _download(
        document, result.files[0], re.sub(r"(?i)(\.pdf)?$", ".pdf", document.original.name, count=1)
    )


def _document(site: Site, content_hash: str) -> Document:
    if is_content_hash(content_hash) and (document := site.store.document(content_hash)).is_archived:
        return document
    raise HTTPException(404, "There is no such document.")


def _with_page(site: Site, content_hash: str, number: int) -> tuple[Document, Results]:
    document = _document(site, content_hash)
    if not 1 <= number <= page_count(results := document.results()):
        raise HTTPException(404, "There is no such page.")
    return document, results


def _rows(site: Site, content_hash: str, number: int) -> dict[str, list[Record]]:
    of_document, of_page = "WHERE content_hash = $hash", "WHERE content_hash = $hash AND page = $page"
    queries = {
        "document": f"FROM documents {of_document}",
        "sources": f"FROM sources {of_document} ORDER BY manifest IS NULL, uri, manifest_row",
        "members": "SELECT DISTINCT path, content_hash, error FROM sources "
        "WHERE parent_hash = $hash ORDER BY 1",
        "pages": f"FROM pages {of_page}",
        "dates": f"SELECT DISTINCT value FROM dates {of_page} ORDER BY 1",
        "mentions": f"SELECT DISTINCT kind, value, note FROM mentions {of_page} ORDER BY ALL",
    }
    with open_catalog(site.settings) as catalog:
        return {
            name: records(catalog, query, hash=content_hash, **({"page": number} if "$page" in query else {}))
            for name, query in queries.items()
        }


def _shown_source(source: Record) -> Record:
    is_on_the_web = re.match(r"(?i)https?://", source["url"] or "")
    return source | {
        "metadata": json.loads(source["metadata"] or "{}"),
        "url": is_on_the_web and source["url"],
    }


def _download(document: Document, file: str, name: str) -> Response:
    """Always as an attachment: a document that a browser ran would have this site's rights."""
    try:
        content = document.open(file)
    except FileNotFoundError:
        raise HTTPException(404, "It is missing from the store. Run `pdf-assets verify`.") from None
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Length": str(content.seek(0, 2)),
    }
    media_type = "application/pdf" if file.endswith(".pdf") else "application/octet-stream"
    return StreamingResponse(_chunks(content), headers=headers, media_type=media_type)


def _chunks(content: IO[bytes]) -> Iterator[bytes]:
    with content:
        content.seek(0)
        while chunk := content.read(MEGABYTE):
            yield chunk
