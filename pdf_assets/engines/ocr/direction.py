"""Convert Arabic and Hebrew between the order in which it is read and that in which it stands."""

import re
import unicodedata

from pdf_assets.engines.ocr.reading import Token

# Over a letter for each word's direction: R, L, D for digits, and N for neither.
_LEFT_TO_RIGHT_RUN = re.compile(r"L(?:[LDN]*[LD])?")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[RDN]*R)?")
_LATIN_OR_NUMBER = re.compile(r"[A-Za-z\d]+(?:[-.,:/][A-Za-z\d]+)*|.")
_MIRRORED = str.maketrans("()[]{}", ")(][}{")


def direction_of(text: str) -> str:
    """Give R or L by most of its letters, D if it has only digits, and otherwise N."""
    if text.isascii():
        return "L" if any(map(str.isalpha, text)) else "D" if any(map(str.isdigit, text)) else "N"
    kinds = [unicodedata.bidirectional(character) for character in text]
    if right := kinds.count("R") + kinds.count("AL"):
        return "R" if 2 * right > kinds.count("L") else "L"
    return "L" if "L" in kinds else "D" if {"EN", "AN"} & set(kinds) else "N"


def in_logical_order(tokens: list[Token], *, is_from_right: bool) -> list[Token]:
    """Order words that are given from the left. `is_from_right` is the direction of the page."""
    kinds = "".join(direction_of(token.text) for token in tokens)
    if "R" not in kinds:
        return tokens
    is_from_right, ordered = is_from_right or kinds.count("R") > kinds.count("L"), tokens.copy()
    for run in (_LEFT_TO_RIGHT_RUN if is_from_right else _RIGHT_TO_LEFT_RUN).finditer(kinds):
        ordered[run.start() : run.end()] = ordered[run.start() : run.end()][::-1]
    return ordered[::-1] if is_from_right else ordered


def in_visual_order(word: str) -> str:
    """Give a word's characters from the left, as a PDF holds them."""
    if direction_of(word) != "R":
        return word
    return "".join(reversed(_LATIN_OR_NUMBER.findall(word))).translate(_MIRRORED)
