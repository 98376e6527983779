"""The ocr asset."""

from collections.abc import Sequence

from pdf_assets.ocr.need import ocr_reason
from pdf_assets.ocr.reading import METHOD_VERSION
from pdf_assets.ocr.recognise import recognise
from pdf_assets.pdf.pdfium import PdfPage
from pdf_assets.pdf.text import layer_text
from pdf_assets.stages.base import PageStage, Product
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.text import Text, TextLayer, text_facts
from pdf_assets.store.page_files import PageLines


class Ocr(PageStage):
    """The words on each page that needs OCR, with their boxes, confidence and engine."""

    name = "ocr"
    version = f"{METHOD_VERSION}.2"
    needs = (RawPdf, Text)
    reads = ("ocr_mode", "ocr_preset", "ocr_languages", "max_pixels")
    output = PageLines("ocr.jsonl")
    is_slow = True

    def pages(self, page_count: int) -> Sequence[int]:
        mode = self.job.settings.ocr_mode
        if mode == "force":
            return super().pages(page_count)
        if mode == "off" or not self.job.results[Text.name].facts.get("pages_needing_ocr"):
            return ()
        layers = map(TextLayer.model_validate_json, Text.output.lines(self.job.document, self.job.results))
        return [layer.page for layer in layers if layer.ocr_reason]

    def process(self, page: PdfPage) -> Product:
        settings = self.job.settings
        reason = "forced" if settings.ocr_mode == "force" else ocr_reason(page, layer_text(page)) or "forced"
        recognised = recognise(page, reason, settings, self.job.document.ocr_cache)
        facts = text_facts(recognised.text) | {
            "pages_read": 1,
            "pages_with_words": int(bool(recognised.lines)),
        }
        return Product(recognised.model_dump_json(exclude_defaults=True).encode(), facts)
