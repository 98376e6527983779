"""The ocr asset."""

from collections.abc import Sequence
from contextlib import suppress

from pdf_assets.core.errors import UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.engines.ocr.languages import data_version, find_tessdata, install_command, is_data_current
from pdf_assets.engines.ocr.need import ocr_reason
from pdf_assets.engines.ocr.reading import METHOD_VERSION, Lack
from pdf_assets.engines.ocr.recognise import recognise
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.sdk.base import PageOutput
from pdf_assets.sdk.outputs import OCR, READINGS, SOURCE_TEXTS, TextLayer
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.text import LayerStage, Text, text_facts
from pdf_assets.store.records import Facts, Finding

_PAGES_IN = "pages_in_"


class Ocr(LayerStage):
    """The words on each page that needs OCR, with their boxes, confidence and engine."""

    name = OCR
    version = f"{METHOD_VERSION}.3"
    needs = (RawPdf.name, Text.name)
    reads = ("ocr_mode", "ocr_preset", "ocr_languages", "max_pixels")
    output = READINGS
    is_slow = True

    @classmethod
    def data_version(cls, settings: Settings, facts: Facts) -> str | None:
        needs = [name.removeprefix(_PAGES_IN) for name in facts if name.startswith(_PAGES_IN)]
        with suppress(UsageError):
            tessdata = find_tessdata(settings.ocr_languages, settings.tessdata)
            return data_version(tessdata, settings.ocr_languages, needs)
        return None

    @classmethod
    def is_data_current(cls, settings: Settings, data_version: str) -> bool:
        with suppress(UsageError):
            return is_data_current(find_tessdata(settings.ocr_languages, settings.tessdata), data_version)
        return True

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
            **{_PAGES_IN + need: 1 for need in recognised.needs},
        }
        findings = [_finding(lack, page.number) for lack in recognised.lacks]
        return PageOutput(recognised.model_dump_json(exclude_defaults=True).encode(), facts, findings)

    @property
    def _is_forced(self) -> bool:
        """Whether every page is read. A source's exact text is never replaced."""
        is_exact = SOURCE_TEXTS.name in self.job.results[RawPdf.name].files
        return self.job.settings.ocr_mode == "force" and not is_exact


def _finding(lack: Lack, page: int) -> Finding:
    outcome = "was not read" if lack.leaves_unread else "may be misread"
    detail = (
        f"Its {lack.name} text {outcome}, for want of Tesseract's data. "
        f"Install it with `{install_command(lack.languages)}`, and ingest again."
    )
    return Finding(kind="missing_language", detail=detail, page=page)
