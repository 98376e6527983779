"""A document's pictures and files."""

import re
from collections.abc import Iterator
from typing import IO, Annotated
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Path, Response
from fastapi.responses import StreamingResponse

from pdf_assets.core.errors import DocumentError
from pdf_assets.core.settings import MEGABYTE
from pdf_assets.sdk.outputs import page_count
from pdf_assets.stages.page_stream import PageStreamStage
from pdf_assets.stages.searchable_pdf import SearchablePdf
from pdf_assets.stages.tei import Tei
from pdf_assets.stages.thumbnails import Thumbnails
from pdf_assets.store.document import DocumentFolder
from pdf_assets.store.records import Results
from pdf_assets.web import pictures
from pdf_assets.web.access import TheDocument
from pdf_assets.web.site import TheSite
from pdf_assets.workers.worker import WorkerLostError

router = APIRouter(prefix="/documents/{content_hash}")

Number = Annotated[int, Path(ge=0, le=2**31 - 1)]
_CACHED = {"Cache-Control": "private, max-age=600", "Vary": "Authorization, Cookie"}


@router.get("/pages/{number}/thumbnail")
def thumbnail(document: TheDocument, number: Number, site: TheSite) -> Response:
    """A PNG, 700 px on the long side; or the picture, if none was made."""
    if Thumbnails.name not in (results := _with_page(document, number)):
        return picture(document, number, site)
    with Thumbnails.output.reader(document, results[Thumbnails.name]) as png:
        if data := png(number):
            return Response(data, media_type="image/png", headers=_CACHED)
    raise HTTPException(404, "This page could not be drawn.")


@router.get("/pages/{number}/picture")
def picture(document: TheDocument, number: Number, site: TheSite) -> Response:
    """A JPEG that is large enough to read, drawn on request."""
    try:
        data = site.workers.call(pictures.draw, document, _with_page(document, number), number)
    except WorkerLostError as lost:
        raise DocumentError(f"This page could not be drawn ({lost}).") from None
    return Response(data, media_type="image/jpeg", headers=_CACHED)


@router.get("/original")
def original(document: TheDocument) -> Response:
    """The file as it arrived."""
    if any(result.trouble == "infected" for result in document.results().values()):
        raise HTTPException(403, "It is infected, so it is not handed out.")
    return _download(document, document.original.file, document.name_for_all(document.sources()))


@router.get("/searchable.pdf")
def searchable_pdf(document: TheDocument) -> Response:
    """The PDF with the recognised words as a text layer, if OCR added any."""
    return _made(document, SearchablePdf.name, ".pdf")


@router.get("/page-stream")
def page_stream(document: TheDocument) -> Response:
    """The frames of the `page_stream` asset."""
    return _made(document, PageStreamStage.name, ".frames")


@router.get("/tei")
def tei(document: TheDocument) -> Response:
    """What GROBID made of it."""
    return _made(document, Tei.name, ".tei.xml")


def _made(document: DocumentFolder, stage: str, suffix: str) -> Response:
    if not ((result := document.results().get(stage)) and result.files):
        raise HTTPException(404, f"It has no {stage}.")
    stem = re.sub(r"(?i)\.pdf$", "", document.name_for_all(document.sources()))
    return _download(document, result.files[0], stem + suffix)


def _with_page(document: DocumentFolder, number: int) -> Results:
    if not 1 <= number <= page_count(results := document.results()):
        raise HTTPException(404, "There is no such page.")
    return results


def _download(document: DocumentFolder, file: str, name: str) -> Response:
    """Send a file as an attachment: a document that a browser ran would have this site's rights."""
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
