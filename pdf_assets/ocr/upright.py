"""Tell which way up a page's text is, from a few of its longest lines."""

from statistics import median

from pdf_assets.ocr.boxes import Box, cut_out
from pdf_assets.ocr.reading import Token
from pdf_assets.ocr.runtime import Grey
from pdf_assets.ocr.strip import StripReader

_SAMPLES = 5
_SAMPLE_ASPECT = 10
_SURE = 75


def quarter_turns(image: Grey, boxes: list[Box], reader: StripReader) -> int:
    """How many quarter turns anticlockwise set the text upright."""
    level, sideways = (
        sum(box.width for box in way if box.aspect > 2) for way in (boxes, [b.turned(90) for b in boxes])
    )
    turns = int(sideways > level)
    longest = sorted((box.turned(90 * turns) for box in boxes), key=lambda box: -box.aspect)[:_SAMPLES]
    strips = [cut_out(image, box.part(0, min(box.aspect, _SAMPLE_ASPECT))) for box in longest]
    if not strips or (not turns and _legibility([reader.glance(strip) for strip in strips[:2]]) > _SURE):
        return turns
    # Tesseract is quick, but PP-OCR is needed for worn type and for scripts that were not asked for.
    for read, enough in ((reader.glance, 55), (reader.study, 0)):
        as_is, flipped = (_legibility([read(strip[::way, ::way]) for strip in strips]) for way in (1, -1))
        if max(as_is, flipped) > enough:
            return turns + 2 * (flipped > as_is + (0 if turns else 10))
    return turns


def skew(boxes: list[Box]) -> float:
    return median([box.angle for box in boxes if box.aspect > 5] or [0])


def _legibility(readings: list[list[Token]]) -> float:
    tokens = [token for reading in readings for token in reading]
    return sum(t.confidence * len(t.text) for t in tokens) / (
        2 * len(readings) + sum(len(t.text) for t in tokens)
    )
