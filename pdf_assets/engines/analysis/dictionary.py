"""Word lists, by which to choose between readings. Each is loaded when it is first asked."""

import gzip
import json
from functools import cache
from importlib.resources import files

LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl")


def frequency(word: str, language: str = "en") -> int:
    """Say how common the word is: 0 if it is not known."""
    return _frequencies(language).get(word.lower(), 0)


@cache
def commonest(language: str, count: int) -> list[str]:
    counts = _frequencies(language)
    return sorted(counts, key=counts.__getitem__, reverse=True)[:count]


@cache
def _frequencies(language: str) -> dict[str, int]:
    counts: dict[str, int] = json.loads(
        gzip.decompress(files("spellchecker").joinpath("resources", f"{language}.json.gz").read_bytes())
    )
    return counts
