"""Text documents, slides and drawings, as LibreOffice prints them."""

import shutil
import struct
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msoffcrypto
from msoffcrypto.exceptions import DecryptionError, FileFormatError, InvalidKeyError, ParseError

from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.libreoffice import export
from pdf_assets.engines.convert.properties import describe_office_file
from pdf_assets.engines.pdf.pdfium import Pdf

OOXML, OPEN_DOCUMENT = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
_ENCRYPTED = "application/x-ooxml-encrypted"
EXTENSIONS = {
    "wpd": "application/vnd.wordperfect",
    "wps": "application/vnd.ms-works",
    "wri": "application/x-mswrite",
    "pub": "application/x-mspublisher",
    "fodt": "text/vnd.oasis.opendocument.text-flat-xml",
    "fodp": "text/vnd.oasis.opendocument.presentation-flat-xml",
}
_PARTS = {
    "word/document.xml": OOXML + "wordprocessingml.document",
    "word/document2.xml": OOXML + "wordprocessingml.document",
    "ppt/presentation.xml": OOXML + "presentationml.presentation",
    "visio/document.xml": "application/vnd.ms-visio.drawing",
    "WordDocument": "application/msword",
    "PowerPoint Document": "application/vnd.ms-powerpoint",
    "VisioDocument": "application/vnd.visio",
    "EncryptedPackage": _ENCRYPTED,
}


def recognise(sample: Sample) -> str | None:
    if sample.head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        return "application/rtf"
    if (stated := sample.part("mimetype")[:100].decode(errors="replace")).startswith(
        (OPEN_DOCUMENT, "application/vnd.sun.xml")
    ):
        return stated.strip()
    return next((mime_type for part, mime_type in _PARTS.items() if part in sample.parts), None)


def convert(task: Task) -> None:
    sample = prepared(task)
    if task.mime_type == _ENCRYPTED:
        from pdf_assets.engines.convert import choose  # Only now can it be seen what it is.

        if not (chosen := choose(sample)):
            raise DocumentError("What its password opens is no known document.", "unsupported")
        (folder := task.folder / "unlocked").mkdir()
        chosen[0].convert(inner := replace(task, sample=sample, mime_type=chosen[1], folder=folder))
        inner.pdf.replace(task.pdf)
        task.mime_type = inner.mime_type
        return
    export(task, sample.path).replace(task.pdf)
    with Pdf(task.pdf) as pdf:
        carried_over = {
            name: value for name, value in pdf.properties().items() if name in ("Title", "Author")
        }
    task.properties.update(carried_over | task.properties)


def prepared(task: Task) -> Sample:
    """An unlocked copy for LibreOffice, under a name that cannot mislead it. Notes its properties too."""
    sample = task.sample
    if b"encryption-data" in sample.part("META-INF/manifest.xml") or "encrypted-package" in sample.parts:
        raise DocumentError(
            "It is password-protected OpenDocument. Save a copy without the password.", "locked"
        )
    if sample.head.startswith(b"PK"):
        with zipfile.ZipFile(sample.path) as archive:
            task.members.expect(0, sum(part.file_size for part in archive.infolist()))
    copy = task.folder / "document"
    if not (sample.head.startswith(b"\xd0\xcf") and _decrypt(task, copy)):
        shutil.copyfile(sample.path, copy)
    describe_office_file(task, sample := Sample(copy, sample.name))
    return sample


def _decrypt(task: Task, copy: Path) -> bool:
    with task.sample.path.open("rb") as file:
        try:
            if not (office_file := msoffcrypto.OfficeFile(file)).is_encrypted():
                return False
        except (FileFormatError, ParseError, OSError, AssertionError, struct.error):
            return False
        # Excel encrypts with the first when a workbook is only protected from changes.
        for password in ("VelvetSweatshop", *task.passwords):
            with suppress(InvalidKeyError, DecryptionError), copy.open("wb") as output:
                office_file.load_key(password=password)
                office_file.decrypt(output)
                return True
    raise task.locked()
