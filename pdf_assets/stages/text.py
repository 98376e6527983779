"""The text asset."""

from pydantic import BaseModel

from pdf_assets.analysis.tidy import tidy
from pdf_assets.ocr.need import Reason, ocr_reason
from pdf_assets.pdf.pdfium import PdfPage
from pdf_assets.pdf.text import has_ocr_marker, layer_text, link_targets, typed_text
from pdf_assets.stages.base import PageStage, Product
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.page_files import PageLines
from pdf_assets.store.records import Facts

_PREVIEW_CHARACTERS = 300


class TextLayer(BaseModel):
    page: int
    text: str
    has_ocr_marker: bool = False
    ocr_reason: Reason | None = None
    links: list[str] = []  # The targets of its link annotations.


class Text(PageStage):
    """Each page's text layer and form values, and whether and why the page needs OCR."""

    name = "text"
    version = "2"
    needs = (RawPdf,)
    output = PageLines("text.jsonl")

    def process(self, page: PdfPage) -> Product:
        text = layer_text(page)
        layer = TextLayer(
            page=page.number,
            text="\n".join(filter(None, map(tidy, [text, *typed_text(page)]))),
            has_ocr_marker=has_ocr_marker(page),
            ocr_reason=ocr_reason(page, text),
            links=link_targets(page),
        )
        facts = text_facts(layer.text) | {"pages_needing_ocr": int(bool(layer.ocr_reason))}
        return Product(layer.model_dump_json(exclude_defaults=True).encode(), facts)


def text_facts(text: str) -> Facts:
    preview = " ".join(text[: 2 * _PREVIEW_CHARACTERS].split())[:_PREVIEW_CHARACTERS]
    return {"characters": len(text), "preview": preview} if preview else {"characters": len(text)}
