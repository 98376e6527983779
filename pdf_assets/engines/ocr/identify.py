"""Tell a strip's script from what PP-OCR has computed of it anyway, with a small classifier of our own."""

from functools import cache

import cv2
import numpy as np

from pdf_assets.engines.ocr.encoder import Encoding, Matrix
from pdf_assets.engines.ocr.runtime import fitted

_CONTEXT_STEPS = 7


def features(encoding: Encoding) -> Matrix:
    steps = np.hstack([encoding.letters, encoding.shapes, np.abs(encoding.shapes)])
    return np.asarray(cv2.blur(steps, (1, _CONTEXT_STEPS)), np.float32)


def script_odds(encoding: Encoding) -> Matrix:
    """Give the probability of each of `SCRIPTS`, a row for each step."""
    layers = _classifier()
    hidden = np.maximum(
        (features(encoding) - layers["mean"]) / layers["spread"] @ layers["w1"] + layers["b1"], 0
    )
    return softmax(hidden @ layers["w2"] + layers["b2"])


def softmax(logits: Matrix) -> Matrix:
    odds: Matrix = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


@cache
def _classifier() -> dict[str, Matrix]:
    return fitted("scripts")
