"""The split_pages asset."""

from pdf_assets.pdf.pdfium import PdfPage
from pdf_assets.pdf.split import Splitter
from pdf_assets.stages.base import PageStage, Product
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.page_files import PageArchive


class SplitPages(PageStage):
    """One PDF a page, each holding only the fonts and images that its page uses."""

    name = "split_pages"
    version = "1"
    needs = (RawPdf,)
    output = PageArchive("pages.zip", ".pdf")

    _splitter: Splitter | None = None

    def process(self, page: PdfPage) -> Product:
        self._splitter = self._splitter or Splitter(page.pdf)
        data = self._splitter.page_pdf(page.number)
        return Product(data, {"size_bytes": len(data)})

    def close(self) -> None:
        if self._splitter:
            self._splitter.close()
