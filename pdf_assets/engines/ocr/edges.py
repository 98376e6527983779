"""Move the edges of words, which the engines know only roughly, to the gaps in the ink."""

from itertools import pairwise

from pdf_assets.engines.ocr.boxes import ink_runs
from pdf_assets.engines.ocr.reading import Token
from pdf_assets.engines.ocr.runtime import Grey


def snap_to_ink(tokens: list[Token], strip: Grey, slack: float) -> list[Token]:
    """Snap words that are given from the left. An edge may be out by `slack` heights of the strip."""
    runs = [(start / len(strip), end / len(strip)) for start, end in ink_runs(strip)]
    if not runs or not tokens:
        return tokens
    gaps, snapped = [(before[1], after[0]) for before, after in pairwise(runs)], tokens.copy()
    for n, (word, following) in enumerate(pairwise(tokens)):
        near = [gap for gap in gaps if gap[1] > word.end - slack and gap[0] < following.start + slack]
        if near := [gap for gap in near if snapped[n].start < gap[0] and gap[1] < following.end]:
            end, start = max(near, key=lambda gap: gap[1] - gap[0])
            if end < word.end + 2 * slack:  # Otherwise there is ink between them that is neither's.
                snapped[n] = snapped[n]._replace(end=end)
            if start > following.start - 2 * slack:
                snapped[n + 1] = following._replace(start=start)
    first, last = tokens[0].start, tokens[-1].end
    if starts := [start for start, _ in runs if abs(start - first) < 2 * slack and start < snapped[0].end]:
        snapped[0] = snapped[0]._replace(start=starts[0])
    if ends := [end for _, end in runs if abs(end - last) < 2 * slack and end > snapped[-1].start]:
        snapped[-1] = snapped[-1]._replace(end=ends[-1])
    return snapped
