"""Find the scripts of a page that PP-OCR cannot read, and the lines that are in each."""

from collections.abc import Sequence

import numpy as np

from pdf_assets.engines.ocr.encoder import Matrix
from pdf_assets.engines.ocr.lexicon import Lexicon
from pdf_assets.engines.ocr.reading import mean_confidence
from pdf_assets.engines.ocr.scripts import FRAKTUR, HAN, LATIN, NO_SCRIPT, SCRIPTS, Script
from pdf_assets.engines.ocr.strip import Strip

_SURE, _ALL_ALONG = 0.9, 0.75
_PLAINLY_LATIN = 95  # A confidence.
# Lengths of text, in units of its height.
_A_PHRASE, _A_WORD = 4, 0.7
_MINOR = 0.15  # Of the main script's length. A script that is rarer needs a line that is plainly in it.
_OWN = [SCRIPTS.index(script) for script in (NO_SCRIPT, LATIN, HAN)]


def route(strips: Sequence[Strip], english: Lexicon, expected: Sequence[Script]) -> dict[Script, list[Strip]]:
    """Group the strips by script. Latin has those of which PP-OCR can read all.

    Their odds are narrowed to the page's scripts, since a short word may look like several.
    """
    scripts = _scripts_of(strips, english, expected)
    totals = np.sum([strip.odds.sum(axis=0) * strip.step for strip in strips], axis=0)
    prior = np.where([script in scripts for script in SCRIPTS], np.sqrt(totals / totals.sum()) + 0.05, 0)
    prior[[SCRIPTS.index(script) for script in expected if script != LATIN]] = prior.max()
    routes: dict[Script, list[Strip]] = {}
    for strip in strips:
        odds = strip.odds * prior + 1e-9 * prior
        strip.odds = odds / odds.sum(axis=1, keepdims=True)
        lengths = strip.odds.sum(axis=0) * strip.step
        lengths[_OWN] = 0
        # A short word may have only letters that look Latin. Then it seldom is a word, and is read unsurely.
        share = 0.4 if mean_confidence(strip.glance) > _PLAINLY_LATIN else 0.1
        is_foreign = lengths.max() > min(_A_WORD, share * strip.box.aspect)
        routes.setdefault(SCRIPTS[lengths.argmax()] if is_foreign else LATIN, []).append(strip)
    return routes


def _scripts_of(strips: Sequence[Strip], english: Lexicon, expected: Sequence[Script]) -> list[Script]:
    """List the scripts that the page surely has, or that it is `expected` to have. Latin is always one."""
    evidence = np.array([_evidence(strip, english) for strip in strips])
    lengths = np.array([[strip.box.aspect] for strip in strips])
    totals = evidence.sum(axis=0)
    is_major = totals > max(_MINOR * totals[1:].max(), 0.1 * lengths.sum(), 2 * _A_WORD)
    has_phrase = ((evidence > _A_PHRASE) & (evidence > 0.3 * lengths)).any(axis=0)
    # Worn type can pass for Fraktur here and there, but not all along most of its lines.
    fraktur = evidence[:, (column := SCRIPTS.index(FRAKTUR))]
    is_fraktur = fraktur[fraktur > _ALL_ALONG * lengths[:, 0]].sum() > max(0.6 * fraktur.sum(), _A_PHRASE)
    is_major[column] = has_phrase[column] = is_fraktur
    return [
        script
        for script, is_there in zip(SCRIPTS, is_major | has_phrase, strict=True)
        if is_there or script in (NO_SCRIPT, LATIN, HAN, *expected)
    ]


def _evidence(strip: Strip, english: Lexicon) -> Matrix:
    """Measure the length of text that is surely in each script."""
    is_sure = strip.odds > _SURE
    if np.delete(is_sure, _OWN, axis=1).any():
        for token in strip.glance:
            if token.confidence > 90 and len(token.text) > 4 and english.knows(token.text):
                is_sure[strip.steps(token.start, token.end), len(_OWN) + 1 :] = False
    return np.asarray(is_sure.sum(axis=0) * strip.step, np.float32)
