"""Cut one page into blocks, in reading order. What each paragraph is, `labels` says later."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from pdf_assets.engines.layout.looks import blocks_by_looks, turns_of
from pdf_assets.engines.layout.model import Block, Box, Geometry, Word, hull
from pdf_assets.engines.layout.order import in_reading_order
from pdf_assets.engines.layout.paragraphs import usual_style
from pdf_assets.engines.layout.stated import blocks_by_parts, with_tags


class Draft(NamedTuple):
    """A page's blocks, without their words."""

    blocks: list[Block]
    frame: Box  # The page, with most of its text upright.
    turn: int
    is_scan: bool
    is_converted: bool


def draft_page(geometry: Geometry) -> Draft:
    """Every word of the text ends up in exactly one block."""
    turn = turns_of(geometry.words)[0]
    stated = list(blocks_by_parts(geometry))
    taken = {word.start for block in stated for word in block.words}
    free = [word for word in geometry.words if word.start not in taken] if taken else geometry.words
    blocks = blocks_by_looks(geometry, [word for word in free if word.box])
    tagged = with_tags(geometry, blocks) if geometry.tags and not stated else None
    blocks = _with_whole_words(geometry.text, tagged or blocks, free)
    for block in (*stated, *blocks):
        _finish(block, geometry, turn)
    frame = Box(0, 0, geometry.width, geometry.height).turned(turn)
    ordered = in_reading_order([*stated, *blocks], frame)
    return Draft(ordered, frame, turn, geometry.is_scan, bool(geometry.parts))


def _with_whole_words(text: str, blocks: list[Block], words: Sequence[Word]) -> list[Block]:
    """Give a broken word's second half, and a word that has no box, to the block of the word before."""
    owners = {word.start: block for block in blocks for word in block.words}
    had_words = [bool(block.words) for block in blocks]
    for block in blocks:
        block.words = []
    added: list[Block] = []
    last, end = None, -1
    for word in words:
        owner = owners.get(word.start)
        if last and (word.start == end or not (owner or "\n" in text[end : word.start])):
            owner = last
        elif not owner:
            added.append(owner := Block("paragraph", []))
        owner.words.append(word)
        last, end = owner, word.start + len(word.text)
    return [*(block for block, had in zip(blocks, had_words, strict=True) if block.words or not had), *added]


def _finish(block: Block, geometry: Geometry, turn: int) -> None:
    words = block.words
    if boxes := [*filter(None, map(attrgetter("box"), words)), *filter(None, [block.box])]:
        block.box = hull(boxes)
        block.frame = block.box.turned(turn)
    if words:
        block.text = block.text or geometry.spell(words, keeps_lines=block.kind == "table")
        block.style = usual_style(words)
    if block.is_stated and block.frame and block.style.size:
        block.lines = max(1, round(block.frame.height / block.style.size / 1.25))
    block.words = []
