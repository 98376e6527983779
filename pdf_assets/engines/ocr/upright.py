"""Tell which way up a page's text is, from a few of its longest lines."""

from statistics import median

from pdf_assets.engines.ocr.boxes import Box, cut_out
from pdf_assets.engines.ocr.reading import Token
from pdf_assets.engines.ocr.runtime import Grey
from pdf_assets.engines.ocr.strip import StripReader

_SAMPLES = 5
_SAMPLE_ASPECT = 10
_SURE, _LEGIBLE, _CLEARLY = 75, 55, 10  # Confidences.


def looks_sideways(boxes: list[Box]) -> bool:
    level = sum(box.width for box in boxes if box.aspect > 2)
    return sum(box.height for box in boxes if box.aspect < 1 / 2) > level


def quarter_turns(image: Grey, boxes: list[Box], reader: StripReader) -> int:
    """How many quarter turns anticlockwise set the text upright."""
    level = _samples(image, boxes)
    if not looks_sideways(boxes):
        if _legibility([reader.glance(strip) for strip in level[:2]]) > _SURE:
            return 0
        as_is, flipped = _both_ways(level, reader)
        return 2 if flipped > as_is + _CLEARLY else 0
    down, up = _both_ways(_samples(image, [box.turned(90) for box in boxes]), reader)
    # The columns of a table can pass for sideways lines, but cannot be read as such.
    if max(down, up) < _SURE and _both_ways(level, reader)[0] > max(down, up) + _CLEARLY:
        return 0
    return 1 if down >= up else 3


def _samples(image: Grey, boxes: list[Box]) -> list[Grey]:
    longest = sorted(boxes, key=lambda box: -box.aspect)[:_SAMPLES]
    return [cut_out(image, box.part(0, min(box.aspect, _SAMPLE_ASPECT))) for box in longest]


def _both_ways(strips: list[Grey], reader: StripReader) -> tuple[float, float]:
    """Score the strips' legibility as they are, and upside down.

    PP-OCR is asked only if Tesseract makes nothing of either.
    """
    for read in (reader.glance, reader.study):
        as_is, flipped = (_legibility([read(strip[::way, ::way]) for strip in strips]) for way in (1, -1))
        if max(as_is, flipped) > _LEGIBLE:
            break
    return as_is, flipped


def skew(boxes: list[Box]) -> float:
    return median([box.angle for box in boxes if box.aspect > 5] or [0])


def _legibility(readings: list[list[Token]]) -> float:
    tokens = [token for reading in readings for token in reading]
    return sum(t.confidence * len(t.text) for t in tokens) / (
        1 + 2 * len(readings) + sum(len(t.text) for t in tokens)
    )
