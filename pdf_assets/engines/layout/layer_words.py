"""The words of a text layer, with their boxes and type."""

import ctypes
import math
import re
from itertools import repeat

import numpy as np
import pypdfium2_raw as raw

from pdf_assets.engines.layout.model import Box, Style, Word
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.survey import Matrix, to_shown
from pdf_assets.engines.text_layer import located_text

_TOKEN = re.compile("[^\\s\ufffe\x00-\x1f\xad]+")
_BOLD = re.compile(
    r"(?i)bold|black|heavy|demi|[-,+](?:bd|sb)|(?:cm|sf)bx|cmb\d|-medi(?!um)|\.b$|(?-i:[a-z]T?B$)"
)
_ITALIC = re.compile(r"(?i)ital|obli|[-,]\w{0,8}it$|cmti|cmsl|sfti|\.i$")
_ITALIC_FLAG, _FORCE_BOLD_FLAG = 1 << 6, 1 << 18
_IDEOGRAPHIC = re.compile("[\u2e80-\ud7a3\uff00-\uffef]")
_ADDRESS = ctypes.c_void_p
_OBJECT_OF_CHARACTER = ctypes.cast(
    raw.FPDFText_GetTextObject, ctypes.PYFUNCTYPE(_ADDRESS, _ADDRESS, ctypes.c_int)
)
_FONT_OF_OBJECT = ctypes.cast(raw.FPDFTextObj_GetFont, ctypes.PYFUNCTYPE(_ADDRESS, _ADDRESS))
_CONTENT_ID, _RENDER_MODE = (
    ctypes.cast(function, ctypes.PYFUNCTYPE(ctypes.c_int, _ADDRESS))
    for function in (raw.FPDFPageObj_GetMarkedContentID, raw.FPDFTextObj_GetTextRenderMode)
)


def layer_words(page: PdfPage) -> list[Word]:
    """List the words in the order of the page's text."""
    text, origins, glyph_boxes = located_text(page)
    if not (tokens := list(_TOKEN.finditer(text))):
        return []
    spans = np.array([token.span() for token in tokens])
    a, b, c, d, e, f = matrix = to_shown(page)
    x, y = np.moveaxis(glyph_boxes[np.append(origins, 0)].reshape(-1, 2, 2), 2, 0)
    xs, ys = a * x + c * y + e, b * x + d * y + f
    lows, highs = (
        [pick.reduceat(pick(*axis.T), spans.ravel())[::2].tolist() for axis in (xs, ys)]
        for pick in (np.minimum, np.maximum)
    )
    # The middle of a word, since its end may be a footnote's mark.
    indexes = origins[(spans.sum(axis=1) - 1) // 2].tolist()
    objects = map(_OBJECT_OF_CHARACTER, repeat(ctypes.addressof(page.text_handle.contents)), indexes)
    styles, words = _Styles(page, matrix), []
    for token, box, index, item in zip(tokens, map(Box, *lows, *highs), indexes, objects, strict=True):
        style, content_id = styles.known.get(item) or styles.read(item, index)
        height = box[2] - box[0] if style.turn % 2 else box[3] - box[1]
        if not 0.6 * style.size < height < 1.7 * style.size:
            box, style = styles.mend(token[0], box, style, index)
        words.append(Word(token[0], box, style, content_id))
    return words


class _Styles:
    """Reads the type of text objects, each once."""

    def __init__(self, page: PdfPage, to_shown: Matrix) -> None:
        self._handle, self._to_shown = page.text_handle, to_shown
        self._matrix = raw.FS_MATRIX()
        self._faces: dict[int, tuple[bool, bool]] = {}
        self.known: dict[int | None, tuple[Style, int]] = {None: (Style(0), -1)}

    def read(self, item: int, index: int) -> tuple[Style, int]:
        m, (a, b, c, d, _, _) = self._matrix, self._to_shown
        raw.FPDFText_GetMatrix(self._handle, index, m)
        along, size = math.hypot(m.a, m.b) or 1, raw.FPDFText_GetFontSize(self._handle, index)
        angle = math.atan2(b * m.a + d * m.b, a * m.a + c * m.b) + math.pi * (size < 0)
        size = abs(size * (m.a * m.d - m.b * m.c)) / along
        is_bold, is_italic = self._faces.get(font := _FONT_OF_OBJECT(item)) or self._face(font, index)
        is_bold = is_bold or _RENDER_MODE(item) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        is_sound = math.isfinite(size + angle)
        style = (
            Style(round(size, 1), is_bold, is_italic, round(2 * angle / math.pi) % 4) if is_sound else None
        )
        self.known[item] = style or Style(0), _CONTENT_ID(item)
        return self.known[item]

    def mend(self, text: str, box: Box, style: Style, index: int) -> tuple[Box, Style]:
        """Settle between a box and a size that disagree."""
        upright = box.turned(style.turn)
        if _IDEOGRAPHIC.search(text) and upright.height > 1.7 * upright.width > 0.8 * style.size:
            return box, style._replace(turn=(style.turn + 1) % 4)  # Vertical writing.
        if style.size < 3 or upright.height < style.size / 4:  # As with a Type 3 font, which scales itself.
            return box, style._replace(size=max(1, round(upright.height)))
        x, y, (a, b, c, d, e, f) = ctypes.c_double(), ctypes.c_double(), self._to_shown
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        origin = a * x.value + c * y.value + e, b * x.value + d * y.value + f
        base = Box(*origin, *origin).turned(style.turn).top
        upright = upright._replace(top=base - 0.85 * style.size, bottom=base + 0.25 * style.size)
        return upright.turned(-style.turn), style

    def _face(self, font: int, index: int) -> tuple[bool, bool]:
        buffer, flags = ctypes.create_string_buffer(256), ctypes.c_int()
        raw.FPDFText_GetFontInfo(self._handle, index, buffer, len(buffer), flags)
        name = buffer.value.decode("latin-1")
        self._faces[font] = (
            bool(_BOLD.search(name) or flags.value & _FORCE_BOLD_FLAG),
            bool(_ITALIC.search(name) or flags.value & _ITALIC_FLAG),
        )
        return self._faces[font]
