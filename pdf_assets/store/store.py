"""The store's layout: `aa/bb/cc/<sha1>/` a document, `refused/` for what could not be archived."""

import re
from collections.abc import Iterator
from pathlib import Path

from pdf_assets.errors import RunError, UsageError
from pdf_assets.store.cache import Cache
from pdf_assets.store.document import ORIGINAL_RECORD, Document, Folder
from pdf_assets.store.scratch import Scratch

FORMAT_VERSION = "1"
FORMAT_FILE = "pdf-assets-store-format"


class Store:
    """Opening a store writes nothing; `prepare` it before adding to it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.scratch = Scratch(root / "tmp")
        self.refused = Folder(root / "refused", self.scratch)
        self.ocr_cache = Cache(root / "ocr-cache", self.scratch)
        marker = root / FORMAT_FILE
        if marker.exists() and (version := marker.read_text().strip()) != FORMAT_VERSION:
            raise RunError(
                f"{root} is in store format {version}, and this release reads format {FORMAT_VERSION}. "
                "Upgrade pdf-assets."
            )

    def prepare(self) -> "Store":
        self.scratch.folder.mkdir(parents=True, exist_ok=True)
        self.refused.path.mkdir(exist_ok=True)
        if not (self.root / FORMAT_FILE).exists():
            with self.scratch.writing(self.root / FORMAT_FILE) as file:
                file.write(f"{FORMAT_VERSION}\n".encode())
        self.scratch.sweep()
        return self

    def document(self, content_hash: str) -> Document:
        if not is_content_hash(content_hash):
            raise UsageError(f"{content_hash!r} is not a content hash (40 lower-case hex digits).")
        shards = content_hash[:2], content_hash[2:4], content_hash[4:6]
        return Document(self.root.joinpath(*shards, content_hash), self.scratch)

    def content_hashes(self) -> Iterator[str]:
        for record in self.root.glob(f"??/??/??/*/{ORIGINAL_RECORD}"):
            yield record.parent.name


def is_content_hash(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}", text) is not None
