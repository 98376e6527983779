"""PP-OCR's recogniser: slower than Tesseract, and better at worn type, stamps and handwriting."""

import heapq
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdf_assets.engines.ocr.boxes import resize
from pdf_assets.engines.ocr.lexicon import Lexicon
from pdf_assets.engines.ocr.reading import Token
from pdf_assets.engines.ocr.runtime import Grey, model, usual_size

_MODEL = "PP-OCRv6_rec_small.onnx"
_STEP_PX = 8
_PX_A_HEIGHT = 48  # A letter needs about two steps, however high the strip is drawn.
_MAX_WIDTH_PX = 4096
_SQUEEZE = 0.9
_CHARACTER_PX = 18
_FOREIGN_WEIGHT = 0.1  # A letter outside the chosen languages needs ten times the evidence.
_IS_SPACE = 0.04  # The model under-reports spaces.
_MIN_ODDS, _SPELLINGS_TRIED = 0.02, 40


class _Letter(NamedTuple):
    step: int
    choices: list[tuple[str, float]]  # With their probabilities, the likeliest first. "" is no letter.


class PpOcr:
    def __init__(self, lexicon: Lexicon, height_px: int) -> None:
        self._height_px = height_px
        self._lexicon = lexicon
        self._model = model(_MODEL, height_px)
        self._alphabet = ["", *self._model.metadata["framework"]["character"].astype(str).split("\n"), " "]
        is_native = [letter in lexicon.letters or letter.isascii() for letter in self._alphabet]
        self._weights = np.where(is_native, 1, _FOREIGN_WEIGHT).astype(np.float32)

    def read(self, strip: Grey, characters: int = 0) -> list[Token]:
        """Read one strip.

        Knowing about how many `characters` there are lets wide type be squeezed, which saves time.
        """
        length = strip.shape[1] / strip.shape[0]
        natural = length * _PX_A_HEIGHT
        wanted = (
            min(max(characters * _CHARACTER_PX, 0.7 * natural), 1.2 * natural)
            if characters
            else _SQUEEZE * natural
        )
        width = min(usual_size(wanted, _STEP_PX), _MAX_WIDTH_PX)
        steps = self._model.run(resize(strip, width, self._height_px))
        tokens, unit = [], length / len(steps)
        for word in self._words(steps):
            text, probability = self._spell(word)
            start, end = max(0, word[0].step - 0.5) * unit, min(len(steps), word[-1].step + 1.5) * unit
            tokens.append(Token(text, start, end, 100 * probability, "pp-ocr"))
        return tokens

    def _words(self, steps: NDArray[np.float32]) -> list[list[_Letter]]:
        """Decode: a letter is a run of steps with the same best guess."""
        best, space = steps.argmax(axis=1).tolist(), len(self._alphabet) - 1
        for step in np.flatnonzero(self._weights[best] < 1).tolist():
            best[step] = int((steps[step] * self._weights).argmax())
        words: list[list[_Letter]] = [[]]
        for step, guess in enumerate(best):
            if guess == space or (guess == 0 and steps[step, space] > _IS_SPACE):
                words.append([])
            elif guess and step and guess == best[step - 1]:
                if steps[step, guess] > words[-1][-1].choices[0][1]:
                    words[-1][-1] = _Letter(words[-1][-1].step, self._choices(steps[step]))
            elif guess or (words[-1] and steps[step, 0] < 1 - _MIN_ODDS):
                words[-1].append(_Letter(step, self._choices(steps[step])))
        return [word for word in words if word]

    def _choices(self, plain: NDArray[np.float32]) -> list[tuple[str, float]]:
        weighted = plain * self._weights
        likely = sorted(np.flatnonzero(weighted >= weighted.max() * _MIN_ODDS), key=lambda n: -weighted[n])
        return [(self._alphabet[n].strip(), float(plain[n])) for n in likely[:4]]

    def _spell(self, word: list[_Letter]) -> tuple[str, float]:
        """The likeliest spelling, or a close one that is a word; and its weakest letter's probability."""
        spellings = [(1.0, "")]
        for letter in word:
            top = letter.choices[0][1]
            longer = (
                (odds * min(p / top, 1), text + c) for odds, text in spellings for c, p in letter.choices
            )
            spellings = heapq.nlargest(_SPELLINGS_TRIED, longer, key=lambda spelling: spelling[0])
        likeliest = spellings[0][1]
        weights = [letter.choices[0][1] for letter in word if letter.choices[0][0].isalnum()]
        probability = min(weights or [letter.choices[0][1] for letter in word])
        # Short words and codes are too easily turned into other words.
        if sum(map(str.isalpha, likeliest)) >= 3:
            for odds, text in spellings:
                if odds >= _MIN_ODDS and self._lexicon.knows(text):
                    return text, probability * odds**0.25
        return likeliest, probability


def can_write(text: str) -> bool:
    """The model knows Latin, Chinese and Japanese. It would turn other scripts into their lookalikes."""
    known = ("LATIN", "CJK", "HIRAGANA", "KATAKANA", "FULLWIDTH", "HALFWIDTH", "IDEOGRAPHIC", "MASC", "FEMI")
    return text.isascii() or all(unicodedata.name(c, "").startswith(known) for c in text if c.isalpha())


pp_ocr = cache(PpOcr)
