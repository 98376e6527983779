"""The tasks that the server gives its workers, since PDFium must not run in the server itself."""

import io
from collections.abc import Iterator

from pdf_assets.engines.ocr.reading import Line, Word
from pdf_assets.engines.ocr.recognise import Recognised
from pdf_assets.engines.pdf.pdfium import Pdf, PdfPage
from pdf_assets.engines.pdf.places import by_line, rects_of
from pdf_assets.engines.pdf.render import render_thumbnail
from pdf_assets.engines.pdf.survey import Rect
from pdf_assets.engines.text_layer import read_text_layer
from pdf_assets.search.marking import Marker
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.document import DocumentFolder
from pdf_assets.store.records import Results
from pdf_assets.workers.heartbeat import Heartbeat

_PICTURE_PX = 2000


def draw(heartbeat: Heartbeat, document: DocumentFolder, results: Results, number: int) -> bytes:
    heartbeat.enter("picture", number)
    with (
        document.open(results[RawPdf.name].files[0]) as file,
        Pdf(file, forms=True) as pdf,
        PdfPage(pdf, number) as page,
    ):
        jpeg = io.BytesIO()
        render_thumbnail(page, _PICTURE_PX).image().save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def locate(
    heartbeat: Heartbeat, document: DocumentFolder, results: Results, number: int, marker: Marker
) -> list[Rect]:
    """Where the marked words stand, whether they are in the text layer or were recognised."""
    heartbeat.enter("marks", number)
    with document.open(results[RawPdf.name].files[0]) as file, Pdf(file) as pdf, PdfPage(pdf, number) as page:
        rects = list(_in_layer(page, marker))
        if (reading := _reading(document, results, number)) and not reading.repeats_layer:
            rects += _in_reading(reading.lines, marker, page.size)
    return rects


def _in_layer(page: PdfPage, marker: Marker) -> Iterator[Rect]:
    origins = (layer := read_text_layer(page)).origins()
    for start, end in marker.spans(layer.units):
        yield from rects_of(page, (index for index in origins[start:end].tolist() if index >= 0))


def _reading(document: DocumentFolder, results: Results, number: int) -> Recognised | None:
    lines = Ocr.output.lines(document, results)
    line = next((line for line in lines if line.startswith(b'{"page":%d,' % number)), None)
    return Recognised.model_validate_json(line) if line else None


def _in_reading(lines: list[Line], marker: Marker, size: tuple[float, float]) -> Iterator[Rect]:
    text, placed = "", list[tuple[int, int, Word]]()
    for line in lines:
        for word in line.words:
            placed.append((len(text), len(text) + len(word.text), word))
            is_broken = word is line.words[-1] and word.text.endswith("-") and word.text[-2:-1].isalpha()
            text += word.text[:-1] + "\ufffe" if is_broken else word.text + " "
    # A hyphen that ends a line may belong to the word or not.
    for start, end in sorted({*marker.spans(text), *marker.spans(text.replace("\ufffe", "-"))}):
        boxes = (word.box for first, last, word in placed if first < end and last > start)
        yield from by_line(
            Rect(*(edge / side for edge, side in zip(box, size * 2, strict=True))) for box in boxes
        )
