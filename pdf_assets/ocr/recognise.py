"""Read a page, and settle its text between that reading and its text layer."""

from collections.abc import Callable

from pydantic import BaseModel

from pdf_assets.analysis.garbage import lines_in_other_scripts, without_junk
from pdf_assets.analysis.merge import KnownText
from pdf_assets.analysis.tidy import tidy
from pdf_assets.ocr.need import Reason
from pdf_assets.ocr.reading import Line, mean_confidence, text_of
from pdf_assets.pdf.pdfium import PdfPage
from pdf_assets.pdf.text import layer_text, typed_text
from pdf_assets.settings import Settings
from pdf_assets.store.cache import Cache

_LEGIBLE = 60  # A less confident reading replaces nothing, and is no proof of text in a picture.
_AGREES = 0.8


class Recognised(BaseModel):
    """`lines` holds what the text layer does not say already. Without any, the layer stands as it is."""

    page: int
    reason: Reason | None  # None if the reading showed that there was no need for it.
    cache_key: str
    text: str = ""  # The page's whole text: the lines, and what was kept of the layer.
    has_layer_text: bool = False
    confidence: float | None = None
    lines: list[Line] = []

    @property
    def engine(self) -> str | None:
        return (
            "+".join(sorted({word.engine for line in self.lines for word in line.words}, reverse=True))
            or None
        )

    @property
    def replaces_layer(self) -> bool:
        return bool(self.lines) and self.reason in ("garbage", "forced")


def recognise(
    page: PdfPage, reason: Reason, settings: Settings, cache: Cache | None, tick: Callable[[], None]
) -> Recognised:
    from pdf_assets.ocr.page import (
        read_page,  # Here, so that only a worker that meets a scan loads the engines.
    )

    layer, typed = layer_text(page), [tidy(value) for value in typed_text(page)]
    lines, key = read_page(page, reason, settings, cache, tick)
    nothing = Recognised(page=page.number, reason=reason, cache_key=key)
    no_need = nothing.model_copy(update={"reason": None})
    if reason in ("garbage", "forced"):
        if layer.strip() and _confidence(lines) < _LEGIBLE:
            return nothing
        if reason == "garbage" and KnownText(tidy(layer)).holds(tidy(text_of(lines)), _AGREES):
            return no_need
        seen = KnownText(text_of(lines))
        kept = [line for line in (*lines_in_other_scripts(tidy(layer)), *typed) if not seen.holds(line)]
        # What the engines made of a script that they do not know is noise beside the layer's own words.
        lines = [
            line for line in lines if not lines_in_other_scripts(layer) or _confidence([line]) >= _LEGIBLE
        ]
    else:
        kept = [tidy(without_junk(layer) if reason == "partly_garbage" else layer), *typed]
        # OCR sees the halves of a hyphenated word, so the layer is also consulted as it was.
        known = KnownText("\n".join([layer, *kept]))
        lines = [line for line in lines if not known.holds(line.text)]
        if reason in ("picture", "partly_garbage"):
            lines = [line for line in lines if _confidence([line]) >= _LEGIBLE]
    if not lines:
        return nothing if reason in ("no_text", "stamp_only", "forced") else no_need
    kept = [part for part in kept if part.strip()]
    # The larger part leads: a scan before its stamp, an article before the labels of its chart.
    parts = sorted([tidy(text_of(lines)), "\n".join(kept)], key=len, reverse=True)
    found = {
        "text": "\n".join(filter(None, parts)),
        "confidence": round(_confidence(lines), 1),
        "lines": lines,
    }
    return nothing.model_copy(update=found | {"has_layer_text": bool(kept)})


def _confidence(lines: list[Line]) -> float:
    return mean_confidence([word for line in lines for word in line.words])
