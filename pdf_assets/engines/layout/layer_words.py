"""The words of a text layer, with their boxes and type."""

import ctypes
import math
import re
import struct
from itertools import repeat

import numpy as np
import pypdfium2_raw as raw

from pdf_assets.engines.layout.model import Box, Style, Word, new_box, new_word
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.survey import Matrix, to_shown
from pdf_assets.engines.text_layer import TextLayerReading

_CODES_BETWEEN = [*range(33), 0xAD, 0xFFFE, *(code for code in range(33, 0x3001) if chr(code).isspace())]
_TOKEN = re.compile(f"[^{''.join(map(chr, _CODES_BETWEEN))}]+")
_IS_INSIDE = ~np.isin(np.arange(0x10000), _CODES_BETWEEN)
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
_GET_MATRIX = ctypes.cast(
    raw.FPDFText_GetMatrix, ctypes.PYFUNCTYPE(ctypes.c_int, _ADDRESS, ctypes.c_int, _ADDRESS)
)
_FONT_SIZE = ctypes.cast(raw.FPDFText_GetFontSize, ctypes.PYFUNCTYPE(ctypes.c_double, _ADDRESS, ctypes.c_int))
_FONT_OF_OBJECT = ctypes.cast(raw.FPDFTextObj_GetFont, ctypes.PYFUNCTYPE(_ADDRESS, _ADDRESS))
_CONTENT_ID, _RENDER_MODE = (
    ctypes.cast(function, ctypes.PYFUNCTYPE(ctypes.c_int, _ADDRESS))
    for function in (raw.FPDFPageObj_GetMarkedContentID, raw.FPDFTextObj_GetTextRenderMode)
)


def layer_words(page: PdfPage, layer: TextLayerReading) -> list[Word]:
    """List the words in the order of the page's text."""
    text, origins, glyph_boxes = layer.units, layer.origins(), layer.boxes
    if not (tokens := _TOKEN.findall(text)):
        return []
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    is_inside = _IS_INSIDE.take(codes, mode="clip")
    spans = np.flatnonzero(np.diff(is_inside, prepend=False, append=False))
    a, b, c, d, e, f = matrix = to_shown(page)
    corners = glyph_boxes.take(np.append(origins, 0), axis=0)
    x = np.stack([pick.reduceat(corners[:, n], spans)[::2] for pick, n in ((np.minimum, 0), (np.maximum, 2))])
    y = np.stack([pick.reduceat(corners[:, n], spans)[::2] for pick, n in ((np.minimum, 3), (np.maximum, 1))])
    (left, right), (top, bottom) = (
        np.sort(v, axis=0).tolist() for v in (a * x + c * y + e, b * x + d * y + f)
    )
    # The middle of a word, since its end may be a footnote's mark.
    indexes = origins[(spans[::2] + spans[1::2] - 1) // 2].tolist()
    objects = map(_OBJECT_OF_CHARACTER, repeat(ctypes.addressof(page.text_handle.contents)), indexes)
    boxes = map(new_box, zip(left, top, right, bottom, strict=True))
    styles, words = _Styles(page, matrix), []
    for token, box, index, item in zip(tokens, boxes, indexes, objects, strict=True):
        style, content_id = styles.known.get(item) or styles.read(item, index)
        size, _, _, turn = style
        if not 0.6 * size < (box[2] - box[0] if turn % 2 else box[3] - box[1]) < 1.7 * size:
            box, style = styles.mend(token, box, style, index)
        words.append(new_word((token, box, style, content_id, 0)))
    return words


class _Styles:
    """Reads the type of text objects, each once."""

    def __init__(self, page: PdfPage, to_shown: Matrix) -> None:
        self._handle, self._to_shown = page.text_handle, to_shown
        self._address = ctypes.addressof(self._handle.contents)
        self._matrix = ctypes.create_string_buffer(ctypes.sizeof(raw.FS_MATRIX))
        self._styles: dict[tuple[int, float, int, bytes], Style] = {}
        self._faces: dict[int, tuple[bool, bool]] = {}
        self.known: dict[int | None, tuple[Style, int]] = {None: (Style(0), -1)}

    def read(self, item: int, index: int) -> tuple[Style, int]:
        _GET_MATRIX(self._address, index, self._matrix)
        key = (
            _FONT_OF_OBJECT(item),
            _FONT_SIZE(self._address, index),
            _RENDER_MODE(item),
            self._matrix.raw[:16],
        )
        if not (style := self._styles.get(key)):
            style = self._styles[key] = self._style(index, *key)
        found = self.known[item] = style, _CONTENT_ID(item)
        return found

    def _style(self, index: int, font: int, size: float, mode: int, matrix: bytes) -> Style:
        (across, up, slant, height), (a, b, c, d, _, _) = struct.unpack("4f", matrix), self._to_shown
        angle = math.atan2(b * across + d * up, a * across + c * up) + math.pi * (size < 0)
        size = abs(size * (across * height - up * slant)) / (math.hypot(across, up) or 1)
        if not math.isfinite(size + angle):
            return Style(0)
        is_bold, is_italic = self._faces.get(font) or self._face(font, index)
        is_bold = is_bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        return Style(round(size, 1), is_bold, is_italic, round(2 * angle / math.pi) % 4)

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
