"""Tesseract, inside this process."""

from functools import cache
from pathlib import Path
from typing import Any

from pdf_assets.ocr.reading import Word


@cache
def _engine(tessdata: Path, languages: str) -> Any:
    import tesserocr  # Here, so that only the workers that meet a scan load it.

    return tesserocr.PyTessBaseAPI(str(tessdata), languages, tesserocr.PSM.AUTO, oem=tesserocr.OEM.LSTM_ONLY)


def read(
    grey: bytes, size: tuple[int, int], stride: int, dpi: int, tessdata: Path, languages: str
) -> list[Word]:
    """The words in reading order."""
    engine = _engine(tessdata, languages)
    width, height = size
    engine.SetImageBytes(grey, width, height, 1, stride)
    engine.SetSourceResolution(dpi)
    words, line = [], 0
    for row in engine.GetTSVText(0).splitlines():
        level, *_, left, top, wide, high, confidence, text = row.split("\t", 11)
        line += level == "4"
        if text.strip():
            x, y = int(left), int(top)
            edges = x / width, y / height, (x + int(wide)) / width, (y + int(high)) / height
            box = round(edges[0], 4), round(edges[1], 4), round(edges[2], 4), round(edges[3], 4)
            words.append(Word(text.strip(), box, round(float(confidence), 1), line))
    engine.Clear()
    return words
