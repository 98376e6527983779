"""Make an office file ready for LibreOffice: unlocked, and with its fields frozen."""

import shutil
import struct
import zipfile
from contextlib import suppress
from pathlib import Path

import msoffcrypto
from msoffcrypto.exceptions import DecryptionError, FileFormatError, InvalidKeyError, ParseError

from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.fields import freeze_fields
from pdf_assets.engines.convert.properties import describe_office_file

OOXML, OPEN_DOCUMENT = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."


def prepared(task: Task, suffix: str = "") -> Sample:
    """Make a copy under a name that cannot mislead LibreOffice, and note the file's properties."""
    sample = task.sample
    if b"encryption-data" in sample.part("META-INF/manifest.xml") or "encrypted-package" in sample.parts:
        raise DocumentError(
            "It is password-protected OpenDocument. Save a copy without the password.", "locked"
        )
    if sample.head.startswith(b"PK"):
        with zipfile.ZipFile(sample.path) as archive:
            task.members.expect(0, sum(part.file_size for part in archive.infolist()))
    copy = task.folder / f"document{suffix}"
    if not (sample.head.startswith(b"\xd0\xcf") and _decrypt(task, copy)):
        shutil.copyfile(sample.path, copy)
    describe_office_file(task, sample := Sample(copy, sample.name))
    if "EncryptedPackage" not in task.sample.parts:  # That is prepared again, once its type is known.
        freeze_fields(sample)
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
