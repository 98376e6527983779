"""An OCRmyPDF plugin whose engine recognises nothing: it hands over the words that `replaying` was given."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ocrmypdf import OcrEngine, OrientationConfidence, hookimpl
from ocrmypdf.builtin_plugins import tesseract_ocr
from ocrmypdf.models.ocr_element import Baseline, BoundingBox, OcrClass, OcrElement
from PIL import Image

from pdf_assets.ocr.reading import Line

Sheet = tuple[tuple[float, float], list[Line]]  # A page's size in points, and its lines.

_DESCENT = 0.2  # Of a line's height.

# OCRmyPDF calls static methods and makes its own progress bars, so they can find their work only here.
_sheets: list[Sheet] = []
_ticks: list[Callable[[], None]] = []


@contextmanager
def replaying(sheets: list[Sheet], tick: Callable[[], None]) -> Iterator[None]:
    """Have the engine answer with these sheets, and OCRmyPDF's progress call `tick`."""
    _sheets[:], _ticks[:] = sheets, [tick]
    try:
        yield
    finally:
        _sheets.clear()
        _ticks.clear()


class _Progress(AbstractContextManager["_Progress"]):
    def __init__(self, **_: object) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def update(self, *_: object, **__: object) -> None:
        for tick in _ticks:
            tick()


class ReplayEngine(OcrEngine):
    @staticmethod
    def version() -> str:
        return version("pdf-assets")

    @staticmethod
    def creator_tag(options: Any) -> str:
        return f"pdf-assets {version('pdf-assets')}"

    def __str__(self) -> str:
        return "pdf-assets"

    @staticmethod
    def languages(options: Any) -> set[str]:
        return set(options.languages)

    @staticmethod
    def get_orientation(input_file: Path, options: Any) -> OrientationConfidence:
        return OrientationConfidence(0, 0)

    @staticmethod
    def supports_generate_ocr() -> bool:
        return True

    @staticmethod
    def generate_ocr(input_file: Path, options: Any, page_number: int = 0) -> tuple[OcrElement, str]:
        size, lines = _sheets[page_number] if _sheets else ((1, 1), [])
        children = [_element(line) for line in lines]
        return OcrElement(OcrClass.PAGE, BoundingBox(0, 0, *size), children=children, dpi=72), ""

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: Any) -> None:
        raise NotImplementedError("OCRmyPDF calls generate_ocr instead.")

    @staticmethod
    def generate_pdf(input_file: Path, output_pdf: Path, output_text: Path, options: Any) -> None:
        raise NotImplementedError("OCRmyPDF calls generate_ocr instead.")


def _element(line: Line) -> OcrElement:
    """OCRmyPDF sizes type by the line's box. So that is the box before any skew, which the baseline adds."""
    quarter = 90 * round(line.angle / 90)
    along, level = (complex(math.cos(a), math.sin(a)) for a in map(math.radians, (line.angle, quarter)))
    corners = [complex(*corner) / along for word in line.words for corner in _middles(word.box)]
    first, last = min(z.real for z in corners), max(z.real for z in corners)
    start = complex(first, sum(z.imag for z in corners) / len(corners)) * along
    a, b = start - level * 0.5j * line.height, start + level * (last - first + 0.5j * line.height)
    box = BoundingBox(min(a.real, b.real), min(a.imag, b.imag), max(a.real, b.real), max(a.imag, b.imag))
    words = [OcrElement(OcrClass.WORD, BoundingBox(*word.box), text=word.text) for word in line.words]
    if abs(quarter) == 180:  # PDFium, and so Chrome, would sort separate words from the left, backwards.
        words = [OcrElement(OcrClass.WORD, box, text=line.text)]
    return OcrElement(
        OcrClass.LINE,
        box,
        children=words,
        baseline=Baseline(math.tan(math.radians(line.angle - quarter)), -_DESCENT * line.height),
        textangle=-quarter,
    )


def _middles(box: tuple[float, float, float, float]) -> list[tuple[float, float]]:
    """The middle of each side."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    return [(left, y), (right, y), (x, top), (x, bottom)]


@hookimpl
def initialize(plugin_manager: Any) -> None:
    # Its checks ask for the `tesseract` program, which nothing here runs. Its options are still read.
    if plugin_manager.is_registered(tesseract_ocr):
        plugin_manager.unregister(tesseract_ocr)


@hookimpl
def register_options() -> Any:
    return tesseract_ocr.register_options()  # type: ignore[no-untyped-call]


@hookimpl
def get_ocr_engine(options: Any) -> OcrEngine:
    return ReplayEngine()


@hookimpl
def get_progressbar_class() -> type[_Progress]:
    return _Progress


@hookimpl(tryfirst=True)
def rasterize_pdf_page(output_file: Path) -> Path:
    """Nobody will look at the picture, so none is drawn."""
    Image.new("1", (8, 8)).save(output_file, dpi=(72, 72))
    return output_file
