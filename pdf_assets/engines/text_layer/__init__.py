"""A page's text layer as a person reads it: PDFium's text, repaired by where each character stands."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.text_layer import letters, order, right_to_left, spacing, vertical
from pdf_assets.engines.text_layer.glyphs import Glyphs, Piece
from pdf_assets.engines.text_layer.ligatures import resolve_ligatures


class TextLayerReading(NamedTuple):
    text: str  # As PDFium writes it: `\r\n` ends a line, and U+FFFE stands for a hyphen that ended one.
    unknown_letters: int  # Inside words, and shown as U+FFFD.


def read_text_layer(page: PdfPage, *, reorder: bool = True) -> TextLayerReading:
    glyphs = Glyphs(page)
    unknown, pieces = _repair(glyphs, reorder)
    text = "".join(piece if isinstance(piece, str) else glyphs.spell(piece) for piece in pieces)
    return TextLayerReading(text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"), unknown)


def located_characters(page: PdfPage) -> Iterator[tuple[str, int | None]]:
    """Yield the same text's characters, each with PDFium's index of the glyph that it came from."""
    glyphs = Glyphs(page)
    for piece in _repair(glyphs, reorder=True)[1]:
        if isinstance(piece, str):
            yield from ((character, None) for character in piece)
        else:
            yield from ((character, index) for index in piece for character in glyphs.at(index))


def located_text(page: PdfPage) -> tuple[str, NDArray[np.intp], NDArray[np.float32]]:
    """Give the same text, the index of each character's glyph, and the boxes of the glyphs."""
    glyphs = Glyphs(page)
    pieces = _repair(glyphs, reorder=True)[1]
    sizes = np.ones(len(glyphs.text), np.intp)
    sizes[list(glyphs.edits)] = list(map(len, glyphs.edits.values()))
    origins = [
        np.zeros(len(piece), np.intp)
        if isinstance(piece, str)
        else np.repeat(np.arange(piece.start, piece.stop), sizes[piece.start : piece.stop])
        for piece in pieces
    ]
    text = "".join(piece if isinstance(piece, str) else glyphs.spell(piece) for piece in pieces)
    return text, np.concatenate(origins), glyphs.boxes


def _repair(glyphs: Glyphs, reorder: bool) -> tuple[int, list[Piece]]:
    whole: list[Piece] = [range(len(glyphs.text))]
    if len(glyphs.ink) < 2:
        return 0, whole
    unknown = resolve_ligatures(glyphs)
    letters.attach_accents(glyphs)
    letters.attach_drop_caps(glyphs)
    spacing.part_words(glyphs)
    spacing.part_marks(glyphs)
    spacing.close_letter_spacing(glyphs)
    pieces = right_to_left.lines_in_order(glyphs)
    if reorder and not pieces:
        pieces = vertical.columns_in_order(glyphs) or order.lines_in_order(glyphs)
    return unknown, pieces or whole
