"""The store's layout: `aa/bb/cc/<sha1>/` a document, and folders for inputs that made none."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress

from pdf_assets.core.errors import RunError, UsageError
from pdf_assets.core.filenames import place_name
from pdf_assets.core.settings import Settings
from pdf_assets.store.bucket import BucketFiles
from pdf_assets.store.disk import DiskFiles
from pdf_assets.store.document import ORIGINAL_RECORD, DocumentFolder
from pdf_assets.store.files import Files
from pdf_assets.store.folder import Folder
from pdf_assets.store.locks import Locks
from pdf_assets.store.records import Source
from pdf_assets.store.scratch import Scratch

FORMAT_VERSION = "2"
_READABLE = (
    "1",
    FORMAT_VERSION,
)  # A store of format 1 is one of format 2 in which no result holds another's file.
FORMAT_FILE = "pdf-assets-store-format"
_DIGEST = "[0-9a-f]{32,64}"
_OWN_KEY = re.compile(
    rf"{FORMAT_FILE}|(?:[0-9a-f]{{2}}/){{3}}[0-9a-f]{{40}}/[^/]+|catalog/catalog\.duckdb|ocr-cache/.+"
    rf"|(?:refused|forgotten|forgetting|ignored|lost)/{_DIGEST}(?:\.source\.json)?|attempts/\w+\.json"
    rf"|wayback/(?:recent|quota-used-up|[0-9-]{{10}}|[0-9a-f]{{2}}/{_DIGEST}\.json)"
    r"|fulltext/(?:writable|(?:open|[0-9a-f]{3})/(?:arxiv|submission|documents)\+.+)"
)


class Store:
    """The store of one home. Opening a store writes nothing; `prepare` it before adding to it."""

    def __init__(self, settings: Settings) -> None:
        self.scratch = Scratch(settings.work_path, settings.min_free_mb)
        self.locks = Locks(settings)
        self._files = _files(settings, self.scratch)
        self.root = self._files.root
        self.refused = Folder(self._files, "refused")
        self.forgotten = Folder(self._files, "forgotten")  # An empty file for each such content hash.
        self.ignored = Folder(self._files, "ignored")  # An empty file for each sighting of those.
        self.lost = Folder(self._files, "lost")  # What was known of each document that has vanished.
        self.forgetting = Folder(self._files, "forgetting")  # A journal for each `forget` under way.
        self._version = None
        with suppress(FileNotFoundError):
            self._version = self._files.read(FORMAT_FILE).decode(errors="replace").strip()
        if self._version and self._version not in _READABLE:
            raise RunError(
                f"{self.root} is in store format {self._version}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade pdf-assets."
            )

    @property
    def exists(self) -> bool:
        return self._version is not None

    def prepare(self) -> "Store":
        self.scratch.prepare()
        if self._version != FORMAT_VERSION:
            self._files.write(FORMAT_FILE, f"{FORMAT_VERSION}\n".encode())
            self._version = FORMAT_VERSION
        return self

    def document(self, content_hash: str) -> DocumentFolder:
        if not is_content_hash(content_hash):
            raise UsageError(f"{content_hash!r} is not a content hash (40 lower-case hex digits).")
        return DocumentFolder(self._files, self.locks, content_hash)

    def folder(self, key: str) -> Folder:
        """Give a folder for records that belong to no one document."""
        return Folder(self._files, key)

    def archiving(self, content_hash: str) -> AbstractContextManager[object]:
        """Lock a document while it is added or forgotten."""
        return self.locks.shared(f"archive-{content_hash[:2]}")

    def is_forgotten(self, content_hash: str) -> bool:
        with suppress(FileNotFoundError):
            self.forgotten.read(content_hash)
            return True
        return False

    def places(self, document: DocumentFolder) -> list[str]:
        """Name each input that gave this document."""

        def container(source: Source) -> str | None:
            parent = self.document(source.parent_hash) if source.parent_hash else None
            return parent.original.name if parent and parent.is_archived else source.parent_hash

        places = (place_name(s.uri, s.path, container(s), s.manifest_row) for s in document.sources())
        return list(dict.fromkeys(places)) or [document.original.name]

    def ignore(self, source: Source) -> None:
        """Note that this source gives a forgotten document, so that sensors do not download it again."""
        if source.sighting:
            self.ignored.write(source.sighting, b"")

    def content_hashes(self, prefix: str = "") -> Iterator[str]:
        """Yield those of all documents, or those that start with these hex digits, at most six."""
        return self._files.folders_holding(ORIGINAL_RECORD, "/".join(re.findall("..?", prefix)))


def is_content_hash(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}", text) is not None


def is_store_key(key: str) -> bool:
    """Whether a store has such a file, given its path from the root. Users' files may lie beside them."""
    return _OWN_KEY.fullmatch(key) is not None


def _files(settings: Settings, scratch: Scratch) -> Files:
    if not settings.store_url:
        return DiskFiles(str(settings.work_path), scratch)
    return BucketFiles(settings.store_url.rstrip("/"), scratch, settings.s3_endpoint_url)
