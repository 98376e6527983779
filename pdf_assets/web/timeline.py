"""The bars of a timeline, with the gaps filled and, over a long span, the years taken together."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

_MAX_BARS, _MAX_LABELS = 80, 8
_YEARS_A_BAR = (1, 2, 5, 10, 25, 50, 100, 250)


class Bar(NamedTuple):
    since: str
    until: str
    pages: int
    height: float  # From 0 to 1. By the square root, so that one page still shows beside thousands.
    is_labelled: bool


def bars(counts: Mapping[str, int]) -> list[Bar]:
    """Make the bars. `counts` is by year or by month. A bar of several years adds them up."""
    if not counts:
        return []
    by_month = "-" in next(iter(counts))
    numbered = {
        int(key[:4]) * 12 + int(key[5:]) - 1 if by_month else int(key): n for key, n in counts.items()
    }
    step = next(step for step in _YEARS_A_BAR if (max(numbered) - min(numbered)) // step < _MAX_BARS)
    totals: Counter[int] = Counter()
    for number, pages in numbered.items():
        totals[number - number % step] += pages
    starts = range(min(totals), max(totals) + 1, step)

    def name(number: int) -> str:
        return f"{number // 12}-{number % 12 + 1:02}" if by_month else str(number)

    tallest, every = max(totals.values()), math.ceil(len(starts) / _MAX_LABELS)
    return [
        Bar(
            name(start),
            name(start + step - 1),
            totals[start],
            math.sqrt(totals[start] / tallest),
            not place % every,
        )
        for place, start in enumerate(starts)
    ]
