"""What is known of a page's appearance, and what layout analysis makes of it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Literal, NamedTuple, Protocol

_SIDES = attrgetter("left", "top", "right", "bottom")

Kind = Literal[
    "heading", "paragraph", "list_item", "caption", "table", "figure", "footnote", "header", "footer"
]


class HasSides(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def top(self) -> float: ...
    @property
    def right(self) -> float: ...
    @property
    def bottom(self) -> float: ...


class Box(NamedTuple):
    """A rectangle, measured from the top left."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, other: HasSides, margin: float = 0) -> bool:
        """Say whether the other's centre is inside."""
        return (
            self.top - margin <= (other.top + other.bottom) / 2 <= self.bottom + margin
            and self.left - margin <= (other.left + other.right) / 2 <= self.right + margin
        )

    def turned(self, quarters: int, skew: float = 0) -> "Box":
        """The box as seen by a reader of text that is turned clockwise by so many quarters, and degrees."""
        left, top, right, bottom = self
        for _ in range(quarters % 4):
            left, top, right, bottom = top, -right, bottom, -left
        if not skew:
            return Box(left, top, right, bottom)
        slope = math.tan(math.radians(skew))
        across, down = (top + bottom) / 2 * slope, -(left + right) / 2 * slope
        return Box(left + across, top + down, right + across, bottom + down)


def hull(boxes: Sequence[HasSides]) -> Box:
    lefts, tops, rights, bottoms = zip(*map(_SIDES, boxes), strict=True)
    return new_box((min(lefts), min(tops), max(rights), max(bottoms)))


def overlap_across(one: HasSides, other: HasSides) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def overlap_down(one: HasSides, other: HasSides) -> float:
    return min(one.bottom, other.bottom) - max(one.top, other.top)


class Style(NamedTuple):
    size: float
    is_bold: bool = False
    is_italic: bool = False
    turn: int = 0  # Quarters clockwise, on the page as a viewer shows it.


class Word(NamedTuple):
    """A stretch of the page's text. Each half of a word that a line's end broke is one."""

    text: str
    box: Box | None  # On the page as a viewer shows it. None if it was not found there.
    style: Style
    content_id: int = -1  # Of the marked content that it is in, by which tags refer to it.
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)


# Twice as fast as the constructors, which counts with a call for every word.
new_box: Callable[[Iterable[float]], Box] = partial(tuple.__new__, Box)
new_word: Callable[[Iterable[object]], Word] = partial(tuple.__new__, Word)


class Cell(NamedTuple):
    """Rows and columns count from 0."""

    row: int
    column: int
    text: str
    row_span: int = 1
    column_span: int = 1
    is_header: bool = False


class Part(NamedTuple):
    """What a converted file says of its text, from `start` to the next part's start."""

    start: int
    kind: Kind | None  # None for what the printing added, such as running heads and footnotes.
    level: int | None = None
    goes_on: bool = False  # It belongs to the part before, as a table's later rows do.
    cells: Sequence[Cell] = ()
    box: Box | None = None  # In fractions of the page, if we set the page ourselves.


@dataclass
class Tag:
    """A block in a PDF's structure tree."""

    kind: Kind
    level: int | None = None
    content_ids: list[int] = field(default_factory=list)
    cells: list[tuple[Cell, list[int]]] = field(default_factory=list)  # Without text, but with its ids.


class Shapes(NamedTuple):
    rules: Sequence[Box] = ()  # Level or upright lines.
    drawings: Sequence[Box] = ()  # Curves and slanted lines.
    pictures: Sequence[Box] = ()


@dataclass
class Geometry:
    """A page's text with the place and style of each word, and what else the page shows or says of them."""

    text: str
    width: float
    height: float
    words: Sequence[Word] = ()
    shapes: Shapes = Shapes()  # noqa: RUF009
    tags: Sequence[Tag] = ()
    parts: Sequence[Part] = ()
    is_scan: bool = False
    skew: float = 0  # Degrees clockwise.
    find_rules: Callable[[int], Sequence[Box]] | None = None  # In a scan's pixels, turned upright. Slow.

    def spell(self, words: Iterable[Word], *, keeps_lines: bool = False) -> str:
        """Join words with spaces, except where the text has none between them."""
        pieces, end, whole = [], -1, self.text
        for text, _, _, _, start in words:
            if start != end:
                pieces.append("\n" if keeps_lines and whole[start - 1] == "\n" else " ")
            pieces.append(text)
            end = start + len(text)
        return "".join(pieces[1:])


@dataclass(eq=False)
class Block:
    kind: Kind
    words: list[Word]
    text: str = ""
    box: Box | None = None  # On the page as a viewer shows it.
    level: int | None = None
    cells: Sequence[Cell] = ()
    table: int | None = None
    is_stated: bool = False  # The file says what it is.
    goes_on: bool | None = None  # From the page before. None unless the file says.
    style: Style = Style(0)  # noqa: RUF009
    lines: int = 1
    frame: Box | None = None  # With the page's text upright.
    edges: Sequence[float] = ()  # Between a table's columns.
