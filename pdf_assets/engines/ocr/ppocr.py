"""Turn what PP-OCR computed of a strip into words. It knows Latin, Chinese and Japanese letters."""

import heapq
import re
from functools import cache
from typing import NamedTuple

import numpy as np

from pdf_assets.engines.ocr.ctc import likelihoods
from pdf_assets.engines.ocr.encoder import Encoding, LastLayer, Matrix, encoder
from pdf_assets.engines.ocr.identify import softmax
from pdf_assets.engines.ocr.reading import Token
from pdf_assets.engines.ocr.vocabulary import Vocabulary

_FIRST_IDEOGRAPH = "\u2e80"
_FOREIGN_WEIGHT = 0.1  # A letter outside the page's language needs ten times the evidence.
_IS_SPACE = 0.04  # The model under-reports spaces.
_MIN_ODDS, _SPELLINGS_TRIED = 0.02, 40
_A_FEW_STEPS, _DOUBTFUL, _CROWDED = 8, 0.95, 0.7  # The last is the share of steps that have a letter.
# Of worn type the model is too sure, so every letter keeps some odds, and the language counts for much.
_BEYOND_DOUBT, _LEAST_ODDS, _LANGUAGE_POWER = 0.97, 1e-4, 0.7
_PLAIN_WORD = re.compile(r"(\W*)([^\W\d_]{2,})([^\w-]*)")


class _Letter(NamedTuple):
    step: int
    choices: list[tuple[str, float]]  # With their probabilities, the likeliest first. "" is no letter.


class Lattice:
    """The probability of each letter at each step along a strip."""

    def __init__(self, encoding: Encoding, *, has_ideographs: bool) -> None:
        layer, self.has_ideographs = _layer(encoding.height_px, has_ideographs), has_ideographs
        odds = softmax(encoding.letters @ layer.weights.T + layer.bias)
        is_possible = odds.max(axis=0) > _MIN_ODDS * _FOREIGN_WEIGHT
        is_possible[[0, -1]] = True
        self._alphabet = [layer.alphabet[number] for number in np.flatnonzero(is_possible).tolist()]
        self._odds, self._step = odds[:, is_possible], encoding.step

    @property
    def is_crowded(self) -> bool:
        """Whether narrow letters have so few steps that some may be lost."""
        is_letter = self._odds.argmax(axis=1) > 0
        is_dense = len(is_letter) > _A_FEW_STEPS and is_letter.mean() > _CROWDED
        return bool(is_dense and self._odds[is_letter].max(axis=1).mean() < _DOUBTFUL)

    def words(self, vocabulary: Vocabulary | None = None) -> list[Token]:
        """Give the likeliest words, from left to right."""
        is_native = [not vocabulary or vocabulary.has_letter(letter) for letter in self._alphabet]
        weighted = self._odds * np.where(is_native, 1, _FOREIGN_WEIGHT)
        tokens = []
        for word in self._letters(weighted):
            text, probability = _spell(word, vocabulary)
            if vocabulary and vocabulary.is_worn and probability < _BEYOND_DOUBT:
                text = self._correct(text, slice(max(0, word[0].step - 1), word[-1].step + 2), vocabulary)
            start, end = max(0, word[0].step - 0.5), min(len(weighted), word[-1].step + 1.5)
            tokens.append(Token(text, start * self._step, end * self._step, 100 * probability, "pp-ocr"))
        return tokens

    def _correct(self, text: str, steps: slice, vocabulary: Vocabulary) -> str:
        """Give the similar word that best fits both these steps and the language. Often it is the same."""
        if not (match := _PLAIN_WORD.fullmatch(text)):
            return text
        rivals = {match[1] + word + match[3]: count for word, count in vocabulary.rivals(match[2]).items()}
        # A space counts as no letter. Its column then stands for all the letters that were pruned.
        odds = self._odds[steps].astype(np.float64)
        odds[:, 0], odds[:, -1] = odds[:, 0] + odds[:, -1], 0
        columns = {letter: number for number, letter in enumerate(self._alphabet)}
        fits = likelihoods(odds + _LEAST_ODDS, [[columns.get(c, -1) for c in rival] for rival in rivals])
        merits = fits * np.array(list(rivals.values())) ** _LANGUAGE_POWER
        return list(rivals)[merits.argmax()] if merits.any() else text

    def _letters(self, weighted: Matrix) -> list[list[_Letter]]:
        """Group the steps by word. A letter is a run of steps with the same best guess."""
        best, space, odds = weighted.argmax(axis=1).tolist(), len(self._alphabet) - 1, self._odds.tolist()
        is_likely = weighted >= weighted.max(axis=1, keepdims=True) * _MIN_ODDS
        is_certain = (is_likely.sum(axis=1) == 1).tolist()

        def choices(step: int) -> list[tuple[str, float]]:
            likely = [best[step]]
            if not is_certain[step]:
                likely = sorted(np.flatnonzero(is_likely[step]).tolist(), key=lambda n: -weighted[step, n])
            return [(self._alphabet[n].strip(), odds[step][n]) for n in likely[:4]]

        words: list[list[_Letter]] = [[]]
        for step, guess in enumerate(best):
            if guess == space or (guess == 0 and odds[step][space] > _IS_SPACE):
                words.append([])
            elif guess and step and guess == best[step - 1]:
                if odds[step][guess] > words[-1][-1].choices[0][1]:
                    words[-1][-1] = _Letter(words[-1][-1].step, choices(step))
            elif guess or not is_certain[step]:
                words[-1].append(_Letter(step, choices(step)))
        return [word for word in words if any(letter.choices[0][0] for letter in word)]


def _spell(word: list[_Letter], vocabulary: Vocabulary | None) -> tuple[str, float]:
    """Give the spelling that fits both the ink and the language, and its weakest letter's probability."""
    spellings = [(1.0, "")]
    for letter in word:
        top = letter.choices[0][1]
        longer = [(odds * min(p / top, 1), text + c) for odds, text in spellings for c, p in letter.choices]
        spellings = longer if len(longer) <= _SPELLINGS_TRIED else heapq.nlargest(_SPELLINGS_TRIED, longer)
    weights = [letter.choices[0][1] for letter in word if letter.choices[0][0].isalnum()]
    probability = min(weights or [letter.choices[0][1] for letter in word])
    odds, text = max(spellings, key=lambda spelling: spelling[0])
    # Short words and codes are too easily turned into other words.
    if vocabulary and len(spellings) > 1 and sum(map(str.isalpha, text)) >= 3:
        odds, text = max(spellings, key=lambda spelling: spelling[0] * vocabulary.weight(spelling[1]))
    return text, probability * odds**0.25


@cache
def _layer(height_px: int, has_ideographs: bool) -> LastLayer:
    """Give the last layer, whole or without the ideographs, which are nearly all of its work."""
    layer = encoder(height_px).last_layer
    if has_ideographs:
        return layer
    kept = [number for number, letter in enumerate(layer.alphabet) if letter < _FIRST_IDEOGRAPH]
    return LastLayer([layer.alphabet[number] for number in kept], layer.weights[kept], layer.bias[kept])
