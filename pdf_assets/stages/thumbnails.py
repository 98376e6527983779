"""The thumbnails asset."""

import base64
import io

from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.engines.pdf.render import Bitmap, render_thumbnail
from pdf_assets.sdk.base import PageOutput, PageStage
from pdf_assets.sdk.outputs import PAGE_PICTURES, THUMBNAILS
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.records import Facts


class Thumbnails(PageStage):
    """One PNG a page, 700 px on the long side, with annotations and form values as a viewer shows them."""

    name = THUMBNAILS
    version = "1"
    needs = (RawPdf.name,)
    output = PAGE_PICTURES

    def process(self, page: PdfPage) -> PageOutput:
        bitmap = render_thumbnail(page).compacted()
        png = bitmap.png()
        facts: Facts = {"size_bytes": len(png)}
        if page.number == 1:
            facts["page_1"] = _miniature(bitmap)
        return PageOutput(png, facts)


def _miniature(bitmap: Bitmap) -> str:
    """A data URL of about 4 KB, which the event log can afford for every document."""
    jpeg = io.BytesIO()
    bitmap.image().reduce(4).save(jpeg, "JPEG", quality=45, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
