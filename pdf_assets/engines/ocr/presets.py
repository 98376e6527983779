"""How much time each preset spends on doubt."""

from typing import NamedTuple


class Preset(NamedTuple):
    prose_px: float  # The size to which letters are shrunk for finding lines, on a page of prose.
    form_px: float  # The same on any other page.
    squeeze: float  # Tesseract's time goes with width, and print reads nearly as well a little narrower.
    second_px: int  # The height of a strip for PP-OCR: 48, or 32 for two thirds of the time.
    trust_known: float  # Tesseract's confidence from which a dictionary word needs no second reading.
    trust_number: float  # The same for a number, or a word so short that the dictionary proves little.
    trust_unknown: float  # The same for any other word.
    min_aspect: float  # A shorter strip gives Tesseract too little context, and goes straight to PP-OCR.


PRESETS = {
    "fast": Preset(5.5, 7.5, 0.75, 32, trust_known=20, trust_number=50, trust_unknown=55, min_aspect=2),
    "balanced": Preset(6, 9, 0.85, 32, trust_known=70, trust_number=85, trust_unknown=92, min_aspect=3),
    "best": Preset(8, 12, 1, 48, trust_known=101, trust_number=101, trust_unknown=101, min_aspect=3),
}
