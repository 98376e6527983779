"""Put a page's blocks in reading order, where the order of its text is not that."""

from collections.abc import Callable, Iterator
from itertools import takewhile

from pdf_assets.engines.layout.model import Block, Box, overlap_across

_MOST_REORDERED = 300
_MARGIN = 0.12  # Of the page's height.

Framed = tuple[Block, Box]


def in_reading_order(blocks: list[Block], page: Box) -> list[Block]:
    """Move a block that came late before the first that stands under it. If many did, go by place alone."""
    if len(blocks) > _MOST_REORDERED:
        return blocks
    # What stands in the margins is often drawn before the body.
    low, high = page.bottom - _MARGIN * page.height, page.top + _MARGIN * page.height
    early = takewhile(
        lambda b: b.frame and not b.is_stated and (b.frame.top > low or b.frame.bottom < high), blocks
    )
    feet = [block for block in early if block.frame and block.frame.top > low]
    ordered: list[Block] = []
    moved = 0
    for block in (block for block in blocks if block not in feet):
        under = (n for n, other in enumerate(ordered) if _is_under(other.frame, block.frame))
        place = len(ordered) if block.is_stated else next(under, len(ordered))
        if place < len(ordered):
            above = (n + 1 for n, other in enumerate(ordered) if _is_under(block.frame, other.frame))
            place, moved = max([place, *above]), moved + (block.kind == "paragraph" and not block.style.turn)
        ordered.insert(place, block)
    ordered += feet
    if moved < max(4, 0.3 * len(blocks)) or any(block.is_stated for block in blocks):
        return ordered
    framed = [(block, block.frame) for block in ordered if block.frame]
    return [*_by_place(framed), *(block for block in ordered if not block.frame)]


def _is_under(box: Box | None, upper: Box | None) -> bool:
    return bool(
        box
        and upper
        and box.top > upper.bottom - 2
        and overlap_across(box, upper) > 0.3 * min(box.width, upper.width)
    )


def _by_place(blocks: list[Framed]) -> Iterator[Block]:
    """Cut at the widest gap, in both directions, until nothing is left to cut (the XY cut)."""
    gap, first, second = max(
        _widest_gap(blocks, lambda box: (2 * box.left, 2 * box.right)),  # Columns count double.
        _widest_gap(blocks, lambda box: (box.top, box.bottom)),
        key=lambda cut: cut[0],
    )
    if gap > 0:
        yield from _by_place(first)
        yield from _by_place(second)
    else:
        yield from (block for block, _ in sorted(blocks, key=lambda pair: pair[1].top))


def _widest_gap(
    blocks: list[Framed], extent: Callable[[Box], tuple[float, float]]
) -> tuple[float, list[Framed], list[Framed]]:
    blocks = sorted(blocks, key=lambda pair: extent(pair[1]))
    widest, at, reach = 0.0, 0, float("-inf")
    for index, (start, end) in enumerate(extent(box) for _, box in blocks):
        if index and start - reach > widest:
            widest, at = start - reach, index
        reach = max(reach, end)
    return widest, blocks[:at], blocks[at:]
