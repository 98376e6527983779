"""The ocr asset."""

from collections.abc import Sequence
from contextlib import suppress

from pdf_assets.core.errors import UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.engines.ocr.languages import data_digest, find_tessdata
from pdf_assets.engines.ocr.need import ocr_reason
from pdf_assets.engines.ocr.reading import METHOD_VERSION
from pdf_assets.engines.ocr.recognise import recognise
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.sdk.base import PageOutput
from pdf_assets.sdk.outputs import OCR, READINGS, SOURCE_TEXTS, TextLayer
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.text import LayerStage, Text, text_facts


class Ocr(LayerStage):
    """The words on each page that needs OCR, with their boxes, confidence and engine."""

    name = OCR
    version = f"{METHOD_VERSION}.3"
    needs = (RawPdf.name, Text.name)
    reads = ("ocr_mode", "ocr_preset", "ocr_languages", "max_pixels")
    output = READINGS
    is_slow = True

    @classmethod
    def data_version(cls, settings: Settings) -> str | None:
        with suppress(UsageError):
            return data_digest(
                find_tessdata(settings.ocr_languages, settings.tessdata), settings.ocr_languages
            )
        return None

    def pages(self, page_count: int) -> Sequence[int]:
        mode = self.job.settings.ocr_mode
        if self._is_forced:
            return super().pages(page_count)
        if mode == "off" or not self.job.results[Text.name].facts.get("pages_needing_ocr"):
            return ()
        layers = map(TextLayer.model_validate_json, Text.output.lines(self.job.document, self.job.results))
        return [layer.page for layer in layers if layer.ocr_reason]

    def process(self, page: PdfPage) -> PageOutput:
        layer = self.layer(page)
        reason = "forced" if self._is_forced else ocr_reason(page, layer) or "forced"
        recognised = recognise(page, layer, reason, self.job.settings, self.job.document.ocr_cache)
        facts = text_facts(recognised.text) | {
            "pages_read": 1,
            "pages_with_words": int(bool(recognised.lines)),
        }
        return PageOutput(recognised.model_dump_json(exclude_defaults=True).encode(), facts)

    @property
    def _is_forced(self) -> bool:
        """Whether every page is read. A source's exact text is never replaced."""
        is_exact = SOURCE_TEXTS.name in self.job.results[RawPdf.name].files
        return self.job.settings.ocr_mode == "force" and not is_exact
