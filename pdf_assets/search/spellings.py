"""When two words are forms of one, or one name in two scripts."""

import re
from collections.abc import Callable
from functools import cache

import tantivy

STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip
_SHORT_I = re.compile("(?<=[аеиоуыэюя])и")  # Folding has taken its breve.
# What the usual ways of writing a sound in Latin letters have in common.
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        ("[^a-z0-9]", ""), ("shch|sch|sh|sz|zh|z", "s"), ("tch|ch|kh|cz", "h"), ("ph", "f"), ("th", "t"),
        ("x", "ks"), ("ts|c(?=[ei])", "s"), ("[cq]", "k"), ("dj|ds", "j"), ("ou|oo", "u"), ("w", "v"),
        ("[yj]", "i"), ("ie", "e"), ("g", "h"), (r"(.)\1+", r"\1"),
    )
]  # fmt: skip
_WITHOUT_VOWELS = re.compile("[\u0590-\u08ff]")


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Give Snowball's stemmer for one of `STEMMERS`."""
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    analyzer = builder.filter(tantivy.Filter.stemmer(STEMMERS[language])).build()
    return lambda word: "".join(analyzer.analyze(_SHORT_I.sub("й", word)))


def script_of(word: str) -> int:
    """Number the word's script, roughly. Latin is 0."""
    return 0 if (code := ord(word[0])) < 0x370 else code >> 7


def sound_of(word: str, *, has_vowels: bool = True) -> str:
    from anyascii import anyascii

    sound = anyascii(word).lower()
    for pattern, replacement in _SOUNDS:
        sound = pattern.sub(replacement, sound)
    return sound if has_vowels else re.sub("[aeiouv]", "", sound.replace("p", "b"))


def writes_vowels(word: str) -> bool:
    return not _WITHOUT_VOWELS.match(word)
