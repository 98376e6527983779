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

from pdf_assets.engines.ocr.reading import Line, Word

Sheet = tuple[tuple[float, float], list[Line]]  # A page's size in points, and its lines.

_DESCENT, _STEP = 0.2, 0.2  # Of a line's height.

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
        children = [element for line in lines for element in _elements(line)]
        return OcrElement(OcrClass.PAGE, BoundingBox(0, 0, *size), children=children, dpi=72), ""

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: Any) -> None:
        raise NotImplementedError("OCRmyPDF calls generate_ocr instead.")

    @staticmethod
    def generate_pdf(input_file: Path, output_pdf: Path, output_text: Path, options: Any) -> None:
        raise NotImplementedError("OCRmyPDF calls generate_ocr instead.")


def _elements(line: Line) -> Iterator[OcrElement]:
    """Turn the lines into OCRmyPDF's elements.

    Text is set level or at a right angle, since readers tear words apart on a sloping baseline.
    """
    quarter = 90 * round(line.angle / 90)
    if abs(quarter) == 180:
        yield _upside_down(line, quarter)
        return
    for words in _level_runs(line, is_across=quarter % 180 == 0):
        left, top, right, bottom = zip(*(word.box for word in words), strict=True)
        x, y, half = (min(left) + max(right)) / 2, (min(top) + max(bottom)) / 2, line.height / 2
        if quarter % 180:
            box = BoundingBox(x - half, min(top), x + half, max(bottom))
        else:
            box = BoundingBox(min(left), y - half, max(right), y + half)
        children = [OcrElement(OcrClass.WORD, BoundingBox(*word.box), text=word.text) for word in words]
        baseline = Baseline(0, -_DESCENT * line.height)
        yield OcrElement(OcrClass.LINE, box, children=children, baseline=baseline, textangle=-quarter)


def _upside_down(line: Line, quarter: int) -> OcrElement:
    """Set an upside-down line as a single word, because PDFium would sort several backwards."""
    left, _, right, _ = zip(*(word.box for word in line.words), strict=True)
    y = sum(max(line.words, key=lambda word: word.box[2]).box[1::2]) / 2
    box = BoundingBox(min(left), y - line.height / 2, max(right), y + line.height / 2)
    baseline = Baseline(math.tan(math.radians(line.angle - quarter)), -_DESCENT * line.height)
    word = OcrElement(OcrClass.WORD, box, text=line.text)
    return OcrElement(OcrClass.LINE, box, children=[word], baseline=baseline, textangle=-quarter)


def _level_runs(line: Line, *, is_across: bool) -> Iterator[list[Word]]:
    """Cut a skewed line into a staircase, whose steps are too low to be taken for new lines."""

    def level(word: Word) -> float:
        return sum(word.box[is_across::2]) / 2

    run: list[Word] = []
    for word in line.words:
        if run and abs(level(word) - level(run[0])) > _STEP * line.height:
            yield run
            run = []
        run.append(word)
    yield run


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
    """Draw no picture, since nobody will look at it."""
    Image.new("1", (8, 8)).save(output_file, dpi=(72, 72))
    return output_file
