"""The ocr asset."""

from collections.abc import Sequence

from pydantic import BaseModel

from pdf_assets.analysis.tidy import tidy
from pdf_assets.ocr.page import read_page
from pdf_assets.ocr.reading import Word, mean_confidence, text_of
from pdf_assets.pdf.pdfium import PdfPage
from pdf_assets.stages.base import PageStage, Product
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.text import Text, TextLayer, text_facts
from pdf_assets.store.page_files import PageLines


class Recognised(BaseModel):
    page: int
    text: str
    confidence: float | None
    engine: str
    words: list[Word]


class Ocr(PageStage):
    """The words on each page that needs OCR, with their boxes and confidence."""

    name = "ocr"
    version = "1"
    needs = (RawPdf, Text)
    reads = ("ocr_languages", "max_pixels")
    output = PageLines("ocr.jsonl")
    is_slow = True

    def pages(self, page_count: int) -> Sequence[int]:
        if not self.job.results[Text.name].facts.get("pages_needing_ocr"):
            return ()
        layers = map(TextLayer.model_validate_json, Text.output.lines(self.job.document))
        return [layer.page for layer in layers if layer.ocr_reason]

    def process(self, page: PdfPage) -> Product:
        words = read_page(page, self.job.settings)
        text = tidy(text_of(words))
        recognised = Recognised(
            page=page.number, text=text, confidence=mean_confidence(words), engine="tesseract", words=words
        )
        return Product(recognised.model_dump_json().encode(), {"pages_read": 1} | text_facts(text))
