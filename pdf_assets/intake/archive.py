"""Copy files into the store, and account for each one."""

import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from pdf_assets.errors import DocumentError
from pdf_assets.intake.identify import Identity, identify
from pdf_assets.settings import Settings
from pdf_assets.store.document import ORIGINAL_RECORD, Document
from pdf_assets.store.records import Original, Source
from pdf_assets.store.store import Store

_HASHED_AHEAD = 64


class Arrival(NamedTuple):
    """What became of one input. Without a content hash it was refused, and `source.error` says why."""

    path: Path
    source: Source
    content_hash: str | None = None
    is_new: bool = False


def archive(paths: Iterable[Path], settings: Settings) -> Iterator[Arrival]:
    """Archive each file, in the order given. Trouble with the store, not with an input, is raised."""
    store, remaining = Store(settings.store_path).prepare(), iter(paths)
    threads = ThreadPoolExecutor(settings.workers)
    try:
        while some := list(islice(remaining, _HASHED_AHEAD)):
            identities = [threads.submit(identify, path, settings.max_file_mb) for path in some]
            for path, identity in zip(some, identities, strict=True):
                yield _arrive(store, path, identity)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def printable(path: str | Path) -> str:
    """A name's bytes need not be UTF-8; those that are not become escapes such as `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _arrive(store: Store, path: Path, pending: Future[Identity]) -> Arrival:
    source = Source(name=printable(path.name), uri=path.as_uri())
    try:
        try:
            identity = pending.result()
        except OSError as error:
            raise DocumentError(f"It cannot be read: {error.strerror}.") from None
        document = store.document(identity.sha1)
        is_new = _keep(store, document, path, source.name, identity)
    except DocumentError as error:
        source = source.model_copy(update={"error": str(error)})
        store.refused.add_source(source)
        return Arrival(path, source)
    document.add_source(source)
    store.refused.remove_source(source.uri)
    return Arrival(path, source, identity.sha1, is_new)


def _keep(store: Store, document: Document, path: Path, name: str, identity: Identity) -> bool:
    """Copy the file unless its bytes are held already. Returns whether they were new."""
    if _is_held(document, identity):
        return False
    file = "original.pdf" if identity.mime_type == "application/pdf" else "original"
    with document.temporary() as copy:
        try:
            shutil.copyfile(path, copy)
            is_unchanged = (copy.stat().st_size, path.stat().st_mtime_ns) == (
                identity.size_bytes,
                identity.modified_ns,
            )
        except FileNotFoundError:
            is_unchanged = False
        if not is_unchanged:
            raise DocumentError("It changed while it was being read. Ingest it again when it is complete.")
        copy.chmod(0o444)
        document.path.mkdir(parents=True, exist_ok=True)
        with FileLock(store.root / "archive.lock"):
            if _is_held(document, identity):
                return False
            copy.replace(document.path / file)
            facts = {
                "sha256": identity.sha256,
                "size_bytes": identity.size_bytes,
                "mime_type": identity.mime_type,
            }
            document.save(ORIGINAL_RECORD, Original.model_validate({"file": file, "name": name, **facts}))
    return True


def _is_held(document: Document, identity: Identity) -> bool:
    if not document.is_archived:
        return False
    if document.original.sha256 != identity.sha256:
        raise DocumentError(
            f"It has the SHA-1 of {document.original.name} but other bytes, so it was refused."
        )
    return (document.path / document.original.file).exists()
