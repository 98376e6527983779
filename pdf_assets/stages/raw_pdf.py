"""The raw_pdf asset."""

from dataclasses import replace
from pathlib import Path

from pdf_assets.errors import DocumentError
from pdf_assets.pdf.pdfium import Pdf, PdfError
from pdf_assets.pdf.repair import Examination, examine
from pdf_assets.services.clamav import scan
from pdf_assets.stages.base import DocumentStage
from pdf_assets.store.document import Document
from pdf_assets.store.records import Results, StageResult, checksum

_COPY = "raw.pdf"


class RawPdf(DocumentStage):
    """A PDF that opens, with its page count and properties: the original, or an unlocked or repaired copy."""

    name = "raw_pdf"
    version = "1"
    reads = ("clamav",)

    def run(self) -> StageResult:
        document = self.job.document
        original = document.original
        if not original.size_bytes:
            raise DocumentError("The file is empty.", "empty")
        if original.file not in document.names():
            raise DocumentError(
                "Its original is missing from the store. Ingest the file again.", is_lasting=False
            )
        if command := self.job.settings.clamav:
            scan(command, document.local(original.file), self.job.settings.max_page_seconds, self.job.tick)
        if original.mime_type != "application/pdf":
            raise DocumentError(f"It is not a PDF, but {original.mime_type}.", "unsupported")
        found = self._examine_original()
        file = _COPY if found.is_copied else original.file
        try:
            with Pdf(document.local(file)) as pdf:
                page_count, properties = pdf.page_count, pdf.properties()
        except PdfError as error:
            raise DocumentError(f"It is damaged beyond repair ({error}).", "damaged") from None
        return StageResult(
            status="partial" if found.loss else "ok",
            digest=self.job.checksums[_COPY] if found.is_copied else document.content_hash,
            files=(file,),
            facts={
                "pages": page_count,
                "is_encrypted": found.is_encrypted,
                "is_repaired": found.is_repaired,
                "properties": dict(properties),
            },
            error=found.loss and f"It is damaged. {found.loss}",
            trouble="damaged" if found.loss else None,
            page_errors=dict.fromkeys(found.incomplete_pages, "Part of this page is missing from the file."),
        )

    def _examine_original(self) -> Examination:
        document = self.job.document
        try:
            return self._examine(document.original.file)
        except DocumentError as error:
            # Forcing a document without its password must not lock it again.
            if error.trouble == "locked" and _COPY in document.names():
                found = self._examine(_COPY)
                with document.open(_COPY) as file:
                    self.job.checksums[_COPY] = checksum(file)
                return replace(found, is_copied=True, is_encrypted=True)
            raise

    def _examine(self, file: str) -> Examination:
        document, settings = self.job.document, self.job.settings
        with document.temporary() as copy:
            found = examine(
                document.local(file),
                copy,
                passwords=[password.get_secret_value() for password in settings.passwords],
                max_pages=settings.max_pages,
                tick=self.job.tick,
            )
            if found.is_copied:
                self.keep(_COPY, copy)
        return found


def page_count(results: Results) -> int:
    """0 for a document that has not been opened."""
    count = results[RawPdf.name].facts.get("pages") if RawPdf.name in results else None
    return count if isinstance(count, int) else 0


def pdf_path(document: Document, results: Results) -> Path:
    return document.local(results[RawPdf.name].files[0])
