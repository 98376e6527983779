"""The text asset."""

from abc import ABC
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property

from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.analysis.tidy import tidy
from pdf_assets.engines.ocr.need import Layer, ocr_reason
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.survey import Survey
from pdf_assets.engines.pdf.text import comments, has_ocr_marker, link_targets, typed_text
from pdf_assets.sdk.base import Job, PageOutput, PageStage
from pdf_assets.sdk.outputs import SOURCE_TEXTS, TEXT, TEXT_LAYERS, TextLayer
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.records import Facts, Finding, Note

_PREVIEW_CHARACTERS = 300


class LayerStage(PageStage, ABC):
    """A stage that reads each page's own text: its source's if that has exact text, or else the PDF's."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._open_files = ExitStack()

    def layer(self, page: PdfPage) -> Layer:
        if self._source_text:
            return Layer(self._source_text(page.number).decode(), is_exact=True)
        from pdf_assets.engines.text_layer import read_text_layer  # NumPy is slow to load.

        reading = self.job.layers[page.number] = read_text_layer(page)
        return Layer(reading.text, unknown_letters=reading.unknown_letters)

    def close(self) -> None:
        self._open_files.close()

    @cached_property
    def _source_text(self) -> Callable[[int], bytes] | None:
        if SOURCE_TEXTS.name not in (opened := self.job.results[RawPdf.name]).files:
            return None
        return self._open_files.enter_context(SOURCE_TEXTS.reader(self.job.document, opened))


class Text(LayerStage):
    """Each page's own text, form values and comments, and whether and why the page needs OCR."""

    name = TEXT
    version = "5"
    needs = (RawPdf.name,)
    output = TEXT_LAYERS

    def process(self, page: PdfPage) -> PageOutput:
        layer, survey = self.layer(page), Survey(page)
        remarks = () if layer.is_exact else comments(page)  # A converted file's are its source's notes.
        line = TextLayer(
            page=page.number,
            text="\n".join(filter(None, [layer.tidied, *map(tidy, typed_text(page))])),
            has_ocr_marker=has_ocr_marker(page),
            ocr_reason=ocr_reason(page, layer, survey),
            links=link_targets(page),
            notes=[
                Note(kind="comment", text=tidy(text), author=by or None, page=page.number)
                for by, text in remarks
            ],
        )
        facts = text_facts(line.text) | {"pages_needing_ocr": int(bool(line.ocr_reason))}
        findings = self._covered(page, survey)
        if layer.unknown_letters and line.ocr_reason != "garbage":
            detail = f"A font does not say which letters it shows in {layer.unknown_letters:,} of its words."
            findings.append(Finding(kind="unread_part", detail=detail, page=page.number))
        if not layer.is_exact and line.ocr_reason != "garbage" and survey.has_undrawn_text():
            detail = "A font is neither embedded nor installed, so the picture lacks some of the text."
            findings.append(Finding(kind="missing_font", detail=detail, page=page.number))
        return PageOutput(line.model_dump_json(exclude_defaults=True).encode(), facts, findings)

    def _covered(self, page: PdfPage, survey: Survey) -> list[Finding]:
        from pdf_assets.engines.text_layer import read_text_layer
        from pdf_assets.engines.text_layer.covered import covered_text

        # A converted file's picture can hide its words too, if the page has more than type on it.
        if not (reading := self.job.layers.get(page.number)) and not survey.has_shapes():
            return []
        try:
            with self.job.step("covered_text"):  # It may draw the page, whose text must not depend on that.
                covered = covered_text(page, survey, reading or read_text_layer(page))
        except DocumentError as error:
            detail = f"It could not be checked for covered text. {error}"
            return [Finding(kind="unchecked_page", detail=detail, page=page.number)]
        return [
            Finding(
                kind="covered_text", detail=f"The page hides these words: {text}", page=page.number, box=box
            )
            for text, box in covered
        ]


def text_facts(text: str) -> Facts:
    preview = " ".join(text[: 2 * _PREVIEW_CHARACTERS].split())[:_PREVIEW_CHARACTERS]
    return {"characters": len(text), "preview": preview} if preview else {"characters": len(text)}
