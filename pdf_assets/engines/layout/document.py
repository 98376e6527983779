"""Lay out a whole document. Its pages wait in a file between the two passes, so memory does not grow."""

import pickle
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat

from pdf_assets.engines.layout.continuation import TableNumbering
from pdf_assets.engines.layout.labels import Typography, label_paragraphs
from pdf_assets.engines.layout.margins import mark_footnotes, mark_running_heads
from pdf_assets.engines.layout.model import Block, Box, Geometry
from pdf_assets.engines.layout.page import Draft, draft_page

_NEIGHBOURS = 3  # On each side, among which a running head repeats.
_IN_MEMORY_BYTES = 1 << 22
_PLACES = {"header": -1, "footnote": 1, "footer": 2}


def lay_out(pages: Iterable[Geometry]) -> Iterator[list[Block]]:
    """Yield each page's blocks in reading order, with boxes in fractions of the page."""
    typography, tables, count = Typography(), TableNumbering(), 0
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        for geometry in pages:
            typography.add(draft := draft_page(geometry))
            pickle.dump(draft, file)
            count += 1
        file.seek(0)
        for page, neighbours in _with_neighbours(pickle.load(file) for _ in range(count)):
            body = typography.body(page)
            mark_running_heads(page, neighbours, body.size)
            mark_footnotes(page, body.size)
            label_paragraphs(page, typography, body)
            tables.number(blocks := sorted(page.blocks, key=lambda block: _PLACES.get(block.kind, 0)))
            shown = page.frame.turned(-page.turn)
            for block in blocks:
                block.box = block.box and _in_fractions(block.box, shown)
            yield blocks


def _with_neighbours(pages: Iterator[Draft]) -> Iterator[tuple[Draft, list[Draft]]]:
    padded = chain(repeat(None, _NEIGHBOURS), pages, repeat(None, _NEIGHBOURS))
    window = deque(islice(padded, 2 * _NEIGHBOURS), 2 * _NEIGHBOURS + 1)
    for following in padded:
        window.append(following)
        if page := window[_NEIGHBOURS]:
            yield page, [other for other in window if other and other is not page]


def _in_fractions(box: Box, page: Box) -> Box:
    sides = (page.width, page.height) * 2
    return Box(*(round(min(1, max(0, edge / side)), 4) for edge, side in zip(box, sides, strict=True)))
