"""Tesseract inside this process, reading one strip of text at a time."""

from functools import cache
from pathlib import Path

import tesserocr

from pdf_assets.engines.ocr.boxes import resize
from pdf_assets.engines.ocr.reading import Token
from pdf_assets.engines.ocr.runtime import Grey

_HEIGHT_PX = 36
_MAX_WIDTH_PX = 32_000  # Its coordinates are 16 bits wide.


class Tesseract:
    def __init__(self, tessdata: Path, languages: str) -> None:
        self._api = tesserocr.PyTessBaseAPI(
            str(tessdata), languages, tesserocr.PSM.RAW_LINE, oem=tesserocr.OEM.LSTM_ONLY
        )
        self._api.SetVariable("tessedit_do_invert", "0")  # Strips arrive dark on light.

    def read(self, strip: Grey, squeeze: float) -> list[Token]:
        """The words in reading order, which is from the right in some scripts."""
        length = strip.shape[1] / strip.shape[0]
        width = min(max(8, round(length * _HEIGHT_PX * squeeze)), _MAX_WIDTH_PX)
        self._api.SetImageBytes(resize(strip, width, _HEIGHT_PX).tobytes(), width, _HEIGHT_PX, 1, width)
        self._api.SetSourceResolution(300)
        tokens, unit = [], length / width
        for row in self._api.GetTSVText(0).split("\n")[:-1]:
            *_, left, _, across, _, confidence, text = row.split("\t", 11)
            if text := text.strip():
                start, end = int(left) * unit, (int(left) + int(across)) * unit
                tokens.append(Token(text, start, end, float(confidence), "tesseract"))
        return tokens


tesseract = cache(Tesseract)
