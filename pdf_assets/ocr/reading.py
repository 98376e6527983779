"""What an engine read on a page."""

from typing import NamedTuple


class Word(NamedTuple):
    """`box` is left, top, right and bottom, as fractions of the page as a viewer shows it."""

    text: str
    box: tuple[float, float, float, float]
    confidence: float  # 0 to 100
    line: int


def text_of(words: list[Word]) -> str:
    lines: dict[int, list[str]] = {}
    for word in words:
        lines.setdefault(word.line, []).append(word.text)
    return "\n".join(" ".join(line) for line in lines.values())


def mean_confidence(words: list[Word]) -> float | None:
    return round(sum(word.confidence for word in words) / len(words), 1) if words else None
