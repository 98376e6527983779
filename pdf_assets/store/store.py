"""The store's layout: `aa/bb/cc/<sha1>/` a document, and folders for inputs that made none."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress

from pdf_assets.errors import RunError, UsageError
from pdf_assets.settings import Settings
from pdf_assets.store.disk import DiskFiles
from pdf_assets.store.document import ORIGINAL_RECORD, Document
from pdf_assets.store.files import Files
from pdf_assets.store.folder import Folder
from pdf_assets.store.locks import Locks
from pdf_assets.store.records import Source
from pdf_assets.store.scratch import Scratch

FORMAT_VERSION = "1"
FORMAT_FILE = "pdf-assets-store-format"


class Store:
    """Opening a store writes nothing; `prepare` it before adding to it."""

    def __init__(self, settings: Settings) -> None:
        self.scratch = Scratch(settings.work_path, settings.min_free_mb)
        self.locks = Locks(settings)
        self._files = _files(settings, self.scratch)
        self.root = self._files.root
        self.refused = Folder(self._files, "refused")
        self.forgotten = Folder(self._files, "forgotten")  # An empty file for each such content hash.
        self.ignored = Folder(self._files, "ignored")  # An empty file for each sighting of those.
        self._version = None
        with suppress(FileNotFoundError):
            self._version = self._files.read(FORMAT_FILE).decode(errors="replace").strip()
        if self._version and self._version != FORMAT_VERSION:
            raise RunError(
                f"{self.root} is in store format {self._version}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade pdf-assets."
            )

    @property
    def exists(self) -> bool:
        return self._version is not None

    def prepare(self) -> "Store":
        self.scratch.prepare()
        if not self._version:
            self._files.write(FORMAT_FILE, f"{FORMAT_VERSION}\n".encode())
            self._version = FORMAT_VERSION
        return self

    def document(self, content_hash: str) -> Document:
        if not is_content_hash(content_hash):
            raise UsageError(f"{content_hash!r} is not a content hash (40 lower-case hex digits).")
        return Document(self._files, self.locks, content_hash)

    def folder(self, key: str) -> Folder:
        """For records that belong to no one document."""
        return Folder(self._files, key)

    def archiving(self, content_hash: str) -> AbstractContextManager[object]:
        """Held while a document is added or forgotten."""
        return self.locks.shared(f"archive-{content_hash[:2]}")

    def is_forgotten(self, content_hash: str) -> bool:
        with suppress(FileNotFoundError):
            self.forgotten.read(content_hash)
            return True
        return False

    def ignore(self, source: Source) -> None:
        """Spare sensors the download that would tell them again that this is a forgotten document."""
        if source.sighting:
            self.ignored.write(source.sighting, b"")

    def content_hashes(self) -> Iterator[str]:
        return self._files.folders_holding(ORIGINAL_RECORD)


def is_content_hash(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}", text) is not None


def _files(settings: Settings, scratch: Scratch) -> Files:
    if not settings.store_url:
        return DiskFiles(str(settings.work_path), scratch)
    from pdf_assets.store.s3 import S3Files  # boto3 is slow to load.

    return S3Files(settings.store_url.rstrip("/"), scratch, settings.s3_endpoint_url)
