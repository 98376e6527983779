"""The renditions asset."""

from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.sdk.base import PageOutput, PageStage
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.page_files import PageSets


class Renditions(PageStage):
    """Light and dark progressive JPEGs of each page, in sizes original, large, medium, small and social."""

    name = "renditions"
    version = "1"
    needs = (RawPdf.name,)
    reads = ("rendition_quality", "max_pixels")
    switch = "renditions"
    output = PageSets("renditions.zip")
    is_slow = True

    def process(self, page: PdfPage) -> PageOutput:
        from pdf_assets.engines.pdf.renditions import renditions  # NumPy is slow to load.

        pictures = renditions(page, self.job.settings.max_pixels, self.job.settings.rendition_quality)
        return PageOutput(self.output.pack(pictures), {"size_bytes": sum(map(len, pictures.values()))})
