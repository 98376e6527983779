"""How much time each preset spends."""

from typing import NamedTuple


class Preset(NamedTuple):
    prose_px: float  # The size to which letters are shrunk for finding lines, on a page of prose.
    form_px: float  # The same on any other page.
    height_px: int  # Of a strip for PP-OCR, a multiple of 16.
    px_a_height: float  # How wide it is drawn for each of its heights. A letter needs about 16 px.
    trusted: float  # Tesseract reads a line again if PP-OCR is less confident of one of its words.


PRESETS = {
    "fast": Preset(5.5, 7.5, height_px=32, px_a_height=38, trusted=0),
    "balanced": Preset(6, 9, height_px=32, px_a_height=43, trusted=0),
    "best": Preset(8, 12, height_px=48, px_a_height=48, trusted=90),
}
