"""The page_stream asset."""

from collections.abc import Iterator

from pdf_assets.pagestream import Page, StreamWriter
from pdf_assets.sdk.base import DocumentStage
from pdf_assets.sdk.best_text import best_text
from pdf_assets.sdk.outputs import page_count
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.split_pages import SplitPages
from pdf_assets.stages.text import Text
from pdf_assets.stages.thumbnails import Thumbnails
from pdf_assets.store.records import Facts, StageResult
from pdf_assets.store.streams import stream_file

# Overview's readers match on these words.
_OPEN_FAILURES = {
    "locked": "file is password-protected",
    "empty": "file is not a valid PDF",
    "damaged": "file is not a valid PDF",
    "unsupported": "file is not a valid PDF",
}


class PageStreamStage(DocumentStage):
    """The document as one binary stream of frames: each page's thumbnail, PDF and best text.

    A document that cannot be opened gets a stream too, whose only frame states the error.
    """

    name = "page_stream"
    version = "1"
    needs = (SplitPages.name, Thumbnails.name, Text.name, Ocr.name)
    can_do_without = needs

    def run(self) -> StageResult:
        count, error, name = page_count(self.job.results), self._error(), stream_file([self.name])
        with self.writing(name) as file:
            writer = StreamWriter(file)
            if count:
                writer.header(count)
                for page in self._pages():
                    self.job.tick()
                    writer.page(page)
            writer.footer(error)
            size_bytes = file.tell()
        facts: Facts = {"size_bytes": size_bytes, "footer": error or "no error"}
        return StageResult(status="ok", files=(name,), facts=facts)

    def _pages(self) -> Iterator[Page]:
        document, results = self.job.document, self.job.results
        with (
            Thumbnails.output.reader(document, results[Thumbnails.name]) as thumbnail,
            SplitPages.output.reader(document, results[SplitPages.name]) as pdf,
        ):
            for page in best_text(document, results):
                yield Page(page.text, thumbnail(page.page), pdf(page.page), page.is_ocr)

    def _error(self) -> str:
        opened = self.job.results[RawPdf.name]
        if not opened.has_output:
            return f"Failed to open PDF: {_OPEN_FAILURES.get(opened.trouble or '', opened.error)}"
        if not page_count(self.job.results):
            return "There are no pages"
        errors = (self.job.results[stage].error for stage in (RawPdf.name, *self.needs))
        return next((f"Failed to read PDF page: {error}" for error in errors if error), "")
