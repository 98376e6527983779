"""Put a page's blocks in reading order, where the order of its text is not that."""

from collections.abc import Callable, Iterator

from pdf_assets.engines.layout.model import Block, Box, overlap_across

_MOST_REORDERED = 300

Framed = tuple[Block, Box]


def in_reading_order(blocks: list[Block]) -> list[Block]:
    """Move a block that came late before the first that stands under it. If many did, go by place alone."""
    if len(blocks) > _MOST_REORDERED:
        return blocks
    ordered: list[Block] = []
    moved = 0
    for block in blocks:
        under = (n for n, other in enumerate(ordered) if _is_under(other.frame, block.frame))
        place = len(ordered) if block.is_stated else next(under, len(ordered))
        moved += place < len(ordered) and block.kind == "paragraph"
        ordered.insert(place, block)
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
