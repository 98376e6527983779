"""Read one page of a PDF as a viewer shows it."""

from pdf_assets.errors import DocumentError, UsageError
from pdf_assets.ocr import tesseract
from pdf_assets.ocr.languages import find_tessdata
from pdf_assets.ocr.reading import Word
from pdf_assets.pdf.pdfium import PdfPage
from pdf_assets.pdf.render import render
from pdf_assets.settings import Settings

_DPI = 200
_MIN_LONG_SIDE_PX, _MAX_LONG_SIDE_PX = 1500, 32_000  # Tesseract's coordinates are 16 bits wide.


def read_page(page: PdfPage, settings: Settings) -> list[Word]:
    try:
        tessdata = find_tessdata(settings.ocr_languages, settings.tessdata)
    except UsageError as error:
        raise DocumentError(str(error), is_lasting=False) from None
    width, height = page.size
    scale = min(
        max(_DPI / 72, _MIN_LONG_SIDE_PX / max(width, height)),
        _MAX_LONG_SIDE_PX / max(width, height),
        (settings.max_pixels / (width * height)) ** 0.5,
    )
    size = max(1, int(width * scale)), max(1, int(height * scale))
    bitmap = render(page, *size, grey=True)
    return tesseract.read(bytes(bitmap.pixels), size, bitmap.stride, _DPI, tessdata, settings.ocr_languages)
