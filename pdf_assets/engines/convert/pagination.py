"""Cut lines of text into pages. A line is wrapped only in the picture of a page, and never in its text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pdf_assets.engines.layout.model import Part
from pdf_assets.store.records import Note

LINES_A_PAGE = 70
PAGE_BREAK = "\f"
_WIDE = re.compile("[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\U0001f300-\U0003ffff]")
_TO_LAST_SPACE, _TO_LAST_MARK = re.compile(r".*\s", re.DOTALL), re.compile(r".*[^\w]", re.DOTALL)


class Line(NamedTuple):
    text: str
    drawn: str | None = None  # If it looks otherwise, as a table's row does.
    notes: tuple[Note, ...] = ()
    part: Part | None = None  # What it is, unless a line of a paragraph.


class Sheet(NamedTuple):
    lines: list[Line]
    drawn: list[list[str]]  # For each of the lines.
    notes: list[Note]


def display_width(text: str) -> int:
    """Count the columns of a typewriter that the text takes."""
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def paginate(lines: Iterable[Line], columns: int) -> Iterator[Sheet]:
    """Yield at least one page. A line goes on over a page's end only if it is longer than a page."""
    sheet, used, is_first = Sheet([], [], []), 0, True
    for line in lines:
        part = line.part
        for text, drawn in _pieces(line, columns):
            if used and (text == PAGE_BREAK or used + len(drawn) > LINES_A_PAGE):
                yield sheet
                sheet, used, is_first = Sheet([], [], []), 0, False
            if text != PAGE_BREAK:
                sheet.lines.append(Line(text, part=part))
                sheet.drawn.append(drawn)
                used, part = used + len(drawn), part and Part(0, part.kind, part.level, goes_on=True)
        sheet.notes.extend(line.notes)
    if is_first or any(line.text for line in sheet.lines) or sheet.notes:
        yield sheet


def _pieces(line: Line, columns: int) -> Iterator[tuple[str, list[str]]]:
    """Yield the line in pieces that fit a page, each with the lines that show it."""
    drawn = line.text.expandtabs(4) if line.drawn is None else line.drawn
    if len(wrapped := list(_wrap(drawn, columns))) <= LINES_A_PAGE:
        yield line.text, wrapped
        return
    pieces, start = list(_wrap(line.text, columns)), 0
    while start < len(pieces):
        end = min(start + LINES_A_PAGE, len(pieces))
        if end < len(pieces):  # Not inside a word, unless that fills the page.
            end = next((n for n in range(end, start, -1) if not pieces[n - 1][-1].isalnum()), end)
        yield "".join(pieces[start:end]), pieces[start:end]
        start = end


def _wrap(text: str, columns: int) -> Iterator[str]:
    """Cut the text into pieces that fit, after a space if possible, and else after punctuation."""
    start = 0
    while display_width(piece := text[start : start + columns]) > columns or start + columns < len(text):
        while (excess := display_width(piece) - columns) > 0:
            piece = piece[: -((excess + 1) // 2)]
        end = start + len(piece)
        cut = _TO_LAST_SPACE.match(text, start, end) or _TO_LAST_MARK.match(text, start, end)
        yield text[start : (start := cut.end() if cut else end)]
    yield piece
