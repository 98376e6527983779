"""How much time each preset spends on doubt."""

from typing import NamedTuple


class Preset(NamedTuple):
    letter_px: float  # The size to which letters are shrunk for finding lines.
    min_prose: float  # Lines are sought again, closer up, if long ones are a smaller share of the text.
    trust_known: float  # Tesseract's confidence from which a dictionary word needs no second reading.
    trust_number: float  # The same for a number, or a word so short that the dictionary proves little.
    trust_unknown: float  # The same for any other word.
    min_aspect: float  # A shorter strip gives Tesseract too little context, and goes straight to PP-OCR.


PRESETS = {
    "fast": Preset(
        letter_px=5.5, min_prose=0, trust_known=30, trust_number=50, trust_unknown=70, min_aspect=0
    ),
    "balanced": Preset(
        letter_px=6, min_prose=0.85, trust_known=75, trust_number=88, trust_unknown=93, min_aspect=3
    ),
    "best": Preset(
        letter_px=9, min_prose=0.85, trust_known=101, trust_number=101, trust_unknown=101, min_aspect=3
    ),
}
