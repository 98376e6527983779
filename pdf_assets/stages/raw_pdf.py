"""The raw_pdf asset."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.pdf.pdfium import Pdf, PdfError
from pdf_assets.engines.pdf.repair import Examination, examine, refuse_too_many
from pdf_assets.engines.services.clamav import scan
from pdf_assets.sdk.base import DocumentStage
from pdf_assets.sdk.outputs import RAW_PDF
from pdf_assets.store.message import MESSAGE_FILE
from pdf_assets.store.records import Facts, StageResult, checksum

_COPY = "raw.pdf"


class RawPdf(DocumentStage):
    """A PDF that opens, with its page count and properties: the original, or a converted, unlocked or
    repaired copy. The files inside a container become documents of their own, and it has no pages itself.
    """

    name = RAW_PDF
    version = "2"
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
        return self._open_pdf() if original.mime_type == "application/pdf" else self._convert()

    def _open_pdf(self) -> StageResult:
        document, found = self.job.document, self._examine_original()
        file = _COPY if found.is_copied else document.original.file
        facts = _facts(document.local(file)) | {
            "is_encrypted": found.is_encrypted,
            "is_repaired": found.is_repaired,
        }
        error = found.loss and DocumentError(f"It is damaged. {found.loss}", "damaged")
        if found.has_attachments:
            from pdf_assets.engines.convert.conversion import take_attachments

            facts["members"], trouble = take_attachments(
                document, self.job.settings, self.job.tick, document.local(file)
            )
            error = error or trouble
        missing = dict.fromkeys(found.incomplete_pages, "Part of this page is missing from the file.")
        return self._result([file], facts, error or None).model_copy(update={"page_errors": missing})

    def _convert(self) -> StageResult:
        from pdf_assets.engines.convert.conversion import converted

        with converted(self.job.document, self.job.settings, self.job.tick) as (task, error):
            files: list[str] = []
            facts: Facts = {"pages": 0}
            if task.pdf.exists():
                facts = _facts(task.pdf)
                refuse_too_many(cast(int, facts["pages"]), self.job.settings.max_pages)
                self.keep(_COPY, task.pdf)
                files.append(_COPY)
        if task.message:
            with self.writing(MESSAGE_FILE) as file:
                file.write(task.message.model_dump_json(exclude_defaults=True).encode())
            files.append(MESSAGE_FILE)
        facts |= {
            "mime_type": task.mime_type,
            "properties": dict(task.properties),
            "members": len(task.members),
        }
        return self._result(files, facts, error)

    def _result(self, files: list[str], facts: Facts, error: DocumentError | None) -> StageResult:
        return StageResult(
            status="partial" if error else "ok",
            digest=self.job.checksums.get(_COPY, self.job.document.content_hash),
            files=tuple(files),
            facts=facts,
            error=str(error) if error else None,
            trouble=error.trouble if error else None,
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


def _facts(path: Path) -> Facts:
    try:
        with Pdf(path) as pdf:
            return {"pages": pdf.page_count, "properties": dict(pdf.properties())}
    except PdfError as error:
        raise DocumentError(f"It is damaged beyond repair ({error}).", "damaged") from None
