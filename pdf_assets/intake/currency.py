"""Keep `Source.is_current` true to the places: false once one holds other bytes, or is gone from a listing.

The catalogue says which sources to look at, and the records in the store are changed. Nothing is deleted.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from pdf_assets.catalog.known_inputs import ask
from pdf_assets.catalog.publish import publish_catalog
from pdf_assets.core.filenames import is_litter, uri_path
from pdf_assets.core.settings import Settings
from pdf_assets.store.folder import Folder
from pdf_assets.store.members import pass_on
from pdf_assets.store.store import Store


class Change(NamedTuple):
    """A new value of `is_current` for the sources of one document, or of none, at one place."""

    uri: str
    content_hash: str | None
    is_current: bool = False


def supersede(settings: Settings, found: Mapping[str, str | int]) -> None:
    """Mark the sources whose place now holds other bytes.

    `found` gives for each URI the hash of what it holds now or, if that was refused, its size.
    """
    query = """
        SELECT DISTINCT uri, content_hash, is_current, size_bytes
        FROM sources JOIN documents USING (content_hash) WHERE uri BETWEEN $1 AND $2
    """
    changes = []
    for uri, content_hash, is_current, size_bytes in ask(settings, query, min(found), max(found)):
        if (now := found.get(uri)) is not None and now != size_bytes and is_current != (now == content_hash):
            changes.append(Change(uri, content_hash, not is_current))
    apply_changes(settings, (change for change in changes if not _is_spooled(settings, change.uri)))


def gone_from_folder(settings: Settings, folder: Path, listed: Collection[str]) -> list[Change]:
    """Find the sources that a folder no longer has.

    An empty folder looks like a mount point without its disk, so it changes nothing.
    """
    if not listed:
        return []
    store, prefix = Store(settings), folder.as_uri().rstrip("/") + "/"
    return [
        change
        for change in _unlisted(settings, prefix, listed)
        if (path := uri_path(change.uri)) and not _is_spooled(settings, change.uri) and _is_deleted(path)
        if not _lacks_its_mount(store, change)
    ]


def gone_from_bucket(
    settings: Settings, url: str, listed: Container[str], after: str = "", up_to: str = ""
) -> list[Change]:
    """Find the sources that a prefix no longer has.

    `listed` is the whole listing of the prefix, or the part of it between the URIs `after` and `up_to`.
    """
    prefix = url.rstrip("/") + "/"
    return [
        change
        for change in _unlisted(settings, prefix, listed)
        if after < change.uri <= (up_to or change.uri)
        if not any(map(is_litter, change.uri.removeprefix(prefix).split("/")))
    ]


def apply_changes(settings: Settings, changes: Iterable[Change]) -> None:
    """Change the records, pass that on to members, and publish."""
    store, by_document = Store(settings), defaultdict[str | None, dict[str, bool]](dict)
    for uri, content_hash, is_current in changes:
        by_document[content_hash][uri] = is_current
    for content_hash, wanted in by_document.items():
        if not content_hash:
            _set_currency(store.refused, wanted)
            continue
        with store.archiving(content_hash):
            _set_currency(document := store.document(content_hash), wanted)
        pass_on(store, document)
    if by_document:
        publish_catalog(settings, filter(None, by_document))


def _set_currency(folder: Folder, wanted: Mapping[str, bool]) -> None:
    for source in folder.source_records().values():
        if source and source.uri in wanted:
            folder.add_source(source.model_copy(update={"is_current": wanted[source.uri]}))


def _unlisted(settings: Settings, prefix: str, listed: Container[str]) -> list[Change]:
    query = """
        SELECT uri, content_hash FROM sources
        ANTI JOIN (SELECT content_hash FROM documents WHERE status = 'lost') USING (content_hash)
        WHERE is_current AND starts_with(uri, ?) AND len(audience) > 0
    """
    unlisted = {Change(*row) for row in ask(settings, query, prefix) if row[0] not in listed}
    return sorted(unlisted, key=lambda change: (change.uri, change.content_hash or ""))


def _is_spooled(settings: Settings, uri: str) -> bool:
    """Say whether the URI is in the spool.

    The spool is a queue, not a place: we empty it, and a scanner may call every file scan.pdf.
    """
    return uri.startswith(settings.spool_path.as_uri() + "/")


def _is_deleted(path: Path) -> bool:
    """Say whether the file is surely deleted.

    Not if a folder on the way cannot be read, or is a link to something that is away.
    """
    for part in (path, *path.parents):
        try:
            part.lstat()
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return False
        return part != path and os.path.exists(part)
    return False


def _lacks_its_mount(store: Store, change: Change) -> bool:
    sources = store.document(change.content_hash).sources() if change.content_hash else ()
    mounts = (uri_path(source.mount) for source in sources if source.uri == change.uri and source.mount)
    return not all(os.path.ismount(mount) for mount in mounts if mount)
