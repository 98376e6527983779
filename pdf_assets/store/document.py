"""One document's folder in the store."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from pdf_assets.errors import DocumentError, RunError
from pdf_assets.store.cache import Cache
from pdf_assets.store.files import Files
from pdf_assets.store.folder import Folder
from pdf_assets.store.identity import Identity
from pdf_assets.store.locks import Locks
from pdf_assets.store.records import Original, Results, Source, StageResult

ORIGINAL_RECORD = "original.json"
RESULT_SUFFIX = ".result.json"


class Document(Folder):
    """The original, its sources, and for each stage a result record and the files it lists."""

    def __init__(self, files: Files, locks: Locks, content_hash: str) -> None:
        super().__init__(files, f"{content_hash[:2]}/{content_hash[2:4]}/{content_hash[4:6]}/{content_hash}")
        self.content_hash = content_hash
        self._locks = locks

    @property
    def is_archived(self) -> bool:
        return ORIGINAL_RECORD in self.names()

    @property
    def is_whole(self) -> bool:
        names = self.names()
        return ORIGINAL_RECORD in names and self.original.file in names

    def keep_original(self, identity: Identity, name: str, draft: Callable[[], Path]) -> bool:
        """Store the scratch file that `draft` gives, unless the bytes are held. Says if they are new."""
        if (was_archived := self.is_archived) and self.original.sha256 != identity.sha256:
            raise DocumentError(
                f"It has the SHA-1 of {self.original.name} but other bytes, so it was refused."
            )
        if was_archived and self.is_whole:
            return False
        file = "original.pdf" if identity.mime_type == "application/pdf" else "original"
        (copy := draft()).chmod(0o444)
        self.put(file, copy)
        if not was_archived:
            facts = {fact: getattr(identity, fact) for fact in ("sha256", "size_bytes", "mime_type")}
            self.save(ORIGINAL_RECORD, Original(file=file, name=name, **facts))
        return not was_archived

    @cached_property
    def original(self) -> Original:
        try:
            return Original.model_validate_json(self.read(ORIGINAL_RECORD))
        except ValidationError:
            raise RunError(f"{self.location(ORIGINAL_RECORD)} is corrupt. Run `pdf-assets verify`.") from None

    def name_for_all(self, sources: Sequence[Source]) -> str:
        """The name that it first came with, unless that would tell of one owner's source to someone else."""
        if len({(source.owner, source.submission) for source in sources}) < 2:
            return self.original.name
        return next((source.name for source in sources if not source.owner), self.content_hash)

    @property
    def ocr_cache(self) -> Cache:
        return Cache(self._files, self.content_hash)

    def results(self) -> Results:
        """By stage. A result whose record is unreadable, or whose files are gone, counts as missing."""
        names, results = self.names(), {}
        for name, version in names.items():
            if name.endswith(RESULT_SUFFIX):
                with suppress(FileNotFoundError, ValidationError):
                    result = StageResult.model_validate_json(self.read(name, version))
                    if all(file in names for file in result.files):
                        results[name.removesuffix(RESULT_SUFFIX)] = result
        return results

    def save_result(self, stage: str, result: StageResult) -> None:
        self.save(stage + RESULT_SUFFIX, result)

    def remove_result(self, stage: str) -> None:
        self.remove(stage + RESULT_SUFFIX)

    @contextmanager
    def in_hand(self, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Have the document to oneself. While waiting, `check` may raise to give up."""
        lock = self._locks.shared(f"work-{self.content_hash[:3]}", check)
        with lock, self._files.checkout(self._key):
            yield

    def local(self, name: str) -> Path:
        """A path at which to read the file, while the document is in hand."""
        return self._files.local(self._in(name))

    def report_transfers_to(self, tick: Callable[[], None]) -> None:
        self._files.on_progress = tick

    def flush(self) -> None:
        self._files.flush(self._key)

    def erase(self) -> None:
        """The original's record goes first, so that what an interruption leaves is no document."""
        self.ocr_cache.clear()
        self.remove(ORIGINAL_RECORD)
        self._files.remove_folder(self._key)
