"""The searchable_pdf asset."""

from collections.abc import Iterator

from pdf_assets.engines.ocr.recognise import Recognised
from pdf_assets.engines.searchable.build import is_signed, write_searchable
from pdf_assets.sdk.base import DocumentStage
from pdf_assets.sdk.outputs import pdf_path
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.store.records import Facts, Finding, StageResult

_FILE = "searchable.pdf"
_UNSIGNED = Finding(
    kind="unsigned_copy", detail="Its searchable copy is unsigned. The original keeps its signature."
)


class SearchablePdf(DocumentStage):
    """The PDF with the recognised words as an invisible text layer. No copy is made if OCR added no word."""

    name = "searchable_pdf"
    version = "3"
    needs = (RawPdf.name, Ocr.name)
    reads = ("searchable_pdfa", "searchable_optimize")

    def run(self) -> StageResult:
        document, settings = self.job.document, self.job.settings
        pages = self.job.results[Ocr.name].facts.get("pages_with_words")
        if not pages:
            document.remove(_FILE)
            return StageResult(status="ok", facts={"pages_with_words": 0})

        source = pdf_path(document, self.job.results)
        with self.staging(_FILE) as path:
            write_searchable(
                source,
                self._readings,
                path,
                self.job.tick,
                pdfa=settings.searchable_pdfa,
                optimize=settings.searchable_optimize,
            )
            size_bytes = path.stat().st_size
        facts: Facts = {"pages_with_words": pages, "size_bytes": size_bytes}
        return StageResult(
            status="ok", files=(_FILE,), facts=facts, findings=(_UNSIGNED,) * is_signed(source)
        )

    def _readings(self) -> Iterator[Recognised]:
        for line in Ocr.output.lines(self.job.document, self.job.results):
            self.job.tick()
            yield Recognised.model_validate_json(line)
