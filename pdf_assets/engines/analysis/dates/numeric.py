"""Read dates whose month is a number: 11/22/63, 22.XI.1963, 1963-11-22, 1963年11月22日."""

import re

from pdf_assets.engines.analysis.dates.context import (
    DASH,
    DASHES,
    DIGIT_OR_SLIP,
    GAP,
    LETTER,
    has_unit,
    is_label,
    match_before,
    previous_word,
    to_int,
)
from pdf_assets.engines.analysis.dates.model import YEARS, Candidate
from pdf_assets.engines.analysis.dates.months import ROMAN
from pdf_assets.engines.analysis.dates.words import CODE_LABELS, DAY_CUES

_MARK = rf" ?(?P<mark>[/.{re.escape(DASHES)}]){GAP}"
_SAME_MARK = rf" ?(?P=mark){GAP}"
_FIELD = r"\d[\dlIO]?|[lIO]\d"
_MONTH = rf"(?P<month>{_FIELD}|[IVX]{{1,4}})"
_YEAR_LAST = re.compile(
    rf"(?P<first>{_FIELD}){_MARK}{_MONTH}{_SAME_MARK}(?P<year>{DIGIT_OR_SLIP}{{4}}|\d\d)(?!\d)"
)
_YEAR_FIRST = re.compile(rf"(?P<year>\w{{4}}){_MARK}{_MONTH}{_SAME_MARK}(?P<day>\d\d?)(?!\d)")
_EAST_ASIAN = re.compile(
    rf"(?P<year>\d{{4}}){GAP}[年년](?:{GAP}(?P<month>\d\d?){GAP}[月월](?:{GAP}(?P<day>\d\d?){GAP}[日일号])?)?"
)
_EAST_ASIAN_RANGE_END = re.compile(
    rf"{GAP}(?:{DASH}|[~～〜至到]|から){GAP}"
    rf"(?P<end>(?:(?P<month>\d\d?){GAP}[月월]{GAP})?(?P<day>\d\d?){GAP}[日일号])"
)
_FIRST_DAY = re.compile(rf"(?<![\w.])(?P<day>\d\d?)\.? ?(?:{DASH}|bis) ?\Z")
# A time (1963-11-22T18:30) and the Slavic mark for "year" (22.11.1963r.) may touch a date.
_RUNS_ON = re.compile(rf"(?!T\d|[rгр]\b){LETTER}|%|,\d{{3}}(?!\d)")
_LINK = frozenset("/." + DASHES)


def read_year_last(text: str, start: int, floor: int) -> list[Candidate]:
    """Read the day and month, in either order, and the year that begin at `start`."""
    if start > floor and text[start - 1] in "lIO":
        start -= 1
    match = _YEAR_LAST.match(text, start)
    if not match:
        return []
    year = to_int(match["year"])
    is_short = len(match["year"]) == 2
    if not (_is_short_date(text, match) if is_short else year in YEARS):
        return []
    first = to_int(match["first"])
    second = _month_number(match["month"])
    is_unpadded = match["mark"] == "." and len(match["first"]) == len(match["month"]) == 1
    if is_unpadded and previous_word(text, start)[0].lower() in CODE_LABELS:
        return []
    if match["mark"] == "." and (opening := match_before(_FIRST_DAY, text, start, 10)):
        day = int(opening["day"])
        if opening.start() >= floor and day < first and _ends_cleanly(text, match):
            return [
                Candidate(opening.start(), opening["day"], year, second, day),
                Candidate(start, match[0], year, second, first),
            ]
    if not (_starts_cleanly(text, start, floor) and _ends_cleanly(text, match)):
        return []
    if match["month"].isalpha():
        return [Candidate(start, match[0], year, second, first)]
    return [Candidate(start, match[0], year, first, second, "dots" if match["mark"] == "." else "other")]


def read_year_first(text: str, start: int, floor: int) -> list[Candidate] | None:
    """Read a date that opens with the year at `start`. None means that it has another form."""
    if match := _EAST_ASIAN.match(text, start):
        return _read_east_asian(text, match)
    match = _YEAR_FIRST.match(text, start)
    if not match:
        return None
    month = _month_number(match["month"])
    if month > 12 and match[0] != "".join(match[0].split()):
        # "... in 1963. 25. 40 were ..." is a year and a list, not an impossible date.
        return None
    if not (_starts_cleanly(text, start, floor) and _ends_cleanly(text, match)):
        return []
    if match["mark"] == "." and is_label(*previous_word(text, start)):
        return []
    return [Candidate(start, match[0], to_int(match["year"]), month, int(match["day"]))]


def _read_east_asian(text: str, match: re.Match[str]) -> list[Candidate]:
    year = int(match["year"])
    month, day = (int(digits) if digits else None for digits in match.group("month", "day"))
    found = [Candidate(match.start(), match[0], year, month, day)]
    if month and day and (last := _EAST_ASIAN_RANGE_END.match(text, match.end())):
        last_month = int(last["month"] or month)
        last_year = year + (last_month < month)
        found.append(Candidate(last.start("end"), last["end"], last_year, last_month, int(last["day"])))
    return found


def _month_number(written: str) -> int:
    return ROMAN.get(written, 0) if written.isalpha() else to_int(written)


def _is_short_date(text: str, match: re.Match[str]) -> bool:
    """Whether three short numbers are a date, and not a version, a section or a code."""
    word, between = previous_word(text, match.start())
    if has_unit(text, match.end()):
        return False
    if match["mark"] == "/":
        return True
    if not (match["first"].isdecimal() and (match["month"].isdecimal() or match["month"] in ROMAN)):
        return False
    if "\n" not in between and word.lower() in CODE_LABELS:
        return False
    if match["mark"] == "-" or match["month"].isalpha() or word.lower() in DAY_CUES:
        return True
    if match["mark"] != ".":
        # Typesetters give long dashes to part and item numbers far more often than to dates.
        return int(match["year"]) > 31
    # Versions and sections have no spaces or leading zeros, and seldom run to high numbers.
    first, month = match.group("first", "month")
    if "\n" in match[0]:
        return len(first) == len(month) == 2
    is_padded = " " in match[0] or len(first) == len(month) == 2 or month[0] == "0"
    return is_padded or to_int(first) > 12 or int(match["year"]) >= 40


def _starts_cleanly(text: str, start: int, floor: int) -> bool:
    """Whether the date is not the tail of a longer code. It may be the second half of a range."""
    before = text[start - 1 : start]
    if before in _LINK and start > 1:
        return floor == start - 1 or not text[start - 2].isdecimal() or _follows_time(text, start - 1)
    return not (before.isascii() and before.isalpha()) and before not in ("$", "£", "€", "#", "§")


def _follows_time(text: str, end: int) -> bool:
    return text[max(end - 3, 0) : end].startswith(":")


def _ends_cleanly(text: str, match: re.Match[str]) -> bool:
    """Whether the date is not the head of a longer code. It may be the first half of a range."""
    end = match.end()
    after = text[end : end + 1]
    if after in _LINK and text[end + 1 : end + 2].isdecimal():
        return after != match["mark"] or bool(match.re.match(text, end + 1))
    return not _RUNS_ON.match(text, end)
