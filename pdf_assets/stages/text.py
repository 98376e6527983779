"""The text asset."""

from pdf_assets.engines.analysis.tidy import tidy
from pdf_assets.engines.ocr.need import ocr_reason
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.text import has_ocr_marker, layer_text, link_targets, typed_text
from pdf_assets.sdk.base import PageOutput, PageStage
from pdf_assets.sdk.outputs import TEXT, TEXT_LAYERS, TextLayer
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.records import Facts

_PREVIEW_CHARACTERS = 300


class Text(PageStage):
    """Each page's text layer and form values, and whether and why the page needs OCR."""

    name = TEXT
    version = "2"
    needs = (RawPdf.name,)
    output = TEXT_LAYERS

    def process(self, page: PdfPage) -> PageOutput:
        text = layer_text(page)
        layer = TextLayer(
            page=page.number,
            text="\n".join(filter(None, map(tidy, [text, *typed_text(page)]))),
            has_ocr_marker=has_ocr_marker(page),
            ocr_reason=ocr_reason(page, text),
            links=link_targets(page),
        )
        facts = text_facts(layer.text) | {"pages_needing_ocr": int(bool(layer.ocr_reason))}
        return PageOutput(layer.model_dump_json(exclude_defaults=True).encode(), facts)


def text_facts(text: str) -> Facts:
    preview = " ".join(text[: 2 * _PREVIEW_CHARACTERS].split())[:_PREVIEW_CHARACTERS]
    return {"characters": len(text), "preview": preview} if preview else {"characters": len(text)}
