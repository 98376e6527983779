"""The tei asset."""

from pdf_assets.core.errors import DocumentError
from pdf_assets.core.settings import MEGABYTE
from pdf_assets.sdk.base import DocumentStage
from pdf_assets.sdk.outputs import page_count
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.searchable_pdf import SearchablePdf
from pdf_assets.store.records import StageResult

_FILE = "grobid.tei.xml"


class Tei(DocumentStage):
    """The structure and references of a paper, as TEI from GROBID. A scan is sent as its searchable PDF."""

    name = "tei"
    version = "1"
    needs = (RawPdf.name, SearchablePdf.name)
    can_do_without = (SearchablePdf.name,)
    switch = "grobid_url"
    calls_service = True

    def run(self) -> StageResult:
        from pdf_assets.engines.services.grobid import full_text  # requests is slow to load.

        results, settings = self.job.results, self.job.settings
        if not page_count(results):
            return StageResult(status="ok")
        pdf = self.job.document.local((results[SearchablePdf.name].files or results[RawPdf.name].files)[0])
        if (megabytes := pdf.stat().st_size / MEGABYTE) > settings.max_grobid_mb:
            limit = f"max_grobid_mb is {settings.max_grobid_mb:,g}"
            raise DocumentError(f"It is too large for GROBID: {megabytes:,.1f} MB, and {limit}.", "too_large")
        with self.waiting():
            tei = full_text(pdf, settings)
        if not tei:
            return StageResult(status="ok", facts={"size_bytes": 0})
        with self.writing(_FILE) as file:
            file.write(tei)
        return StageResult(status="ok", files=(_FILE,), facts={"size_bytes": len(tei)})
