"""Compare the store with what the catalogue reflects of it, without reading any record."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from pdf_assets.catalog.connection import CatalogError, connect
from pdf_assets.catalog.schema import FORMAT_VERSION, added_tables
from pdf_assets.catalog.vanished import update_losses
from pdf_assets.core.errors import RunError
from pdf_assets.stages import BUILT_IN
from pdf_assets.store.document import RESULT_SUFFIX
from pdf_assets.store.folder import Folder
from pdf_assets.store.records import Table
from pdf_assets.store.store import Store

LOST = "lost"  # The revision of a lost document.
GONE = ""  # The revision of an added stage's result that is no longer there.


@dataclass
class Revisions:
    """Short values that change when records do. Each added stage has its own, to touch no other rows."""

    core: dict[str | None, str] = field(default_factory=dict)  # By content hash. None is the refused inputs.
    added: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # By stage and hash.
    tables: dict[str, Table] = field(default_factory=dict)  # Of the added stages.
    min_confidence: float | None = None  # Below which the published pages are findings.

    def __bool__(self) -> bool:
        return bool(self.core or self.tables or any(self.added.values()))

    def note(self, content_hash: str, folder: Folder) -> None:
        self.core[content_hash], added = _folder_revisions(folder)
        for stage, revision in added.items():
            self.added[stage][content_hash] = revision


def published_revisions(path: Path) -> Revisions | None:
    """Read a catalogue's revisions. None if it is missing, unreadable or of an older format."""
    if not path.exists():
        return None
    try:
        with connect(path) as catalog:
            [(version,)] = catalog.execute("FROM internal.format").fetchall()
            if version > FORMAT_VERSION:
                raise RunError(f"{path} was written by a newer release. Upgrade pdf-assets.")
            if version < FORMAT_VERSION:
                return None
            published = Revisions(dict(catalog.execute("FROM internal.revisions").fetchall()))
            for content_hash, stage, revision in catalog.execute("FROM internal.added_revisions").fetchall():
                published.added[stage][content_hash] = revision
            published.tables = added_tables(catalog)
            [(published.min_confidence,)] = catalog.execute("FROM internal.thresholds").fetchall()
            return published
    except CatalogError:
        return None


def find_changes(
    store: Store,
    catalog_path: Path | None,
    published: Revisions,
    content_hashes: Iterable[str],
    tables: Mapping[str, Table],
) -> Revisions:
    """Return what differs for these documents, and those of `tables` that are new or have other columns."""
    now = Revisions()
    for content_hash in content_hashes:
        now.note(content_hash, store.document(content_hash))
    update_losses(store, catalog_path, [k for k, r in now.core.items() if k and published.core.get(k) != r])
    lost = now.core.keys() & store.lost.names().keys()
    now.core |= dict.fromkeys(lost, LOST) | {None: _folder_revisions(store.refused)[0]}

    changes = Revisions(
        {key: revision for key, revision in now.core.items() if published.core.get(key) != revision}
    )
    changes.tables = {name: table for name, table in tables.items() if published.tables.get(name) != table}
    for stage in now.added.keys() | published.added.keys():
        before, is_refilled = published.added[stage], stage in changes.tables
        if is_refilled:
            changes.added[stage].update(before)
        for key in filter(None, now.core):
            revision = GONE if key in lost else now.added[stage].get(key, GONE)
            if revision != before.get(key, GONE):
                changes.added[stage][key] = revision
    return changes


def _folder_revisions(folder: Folder) -> tuple[str, dict[str, str]]:
    core, added = [], {}
    for name, version in sorted(folder.record_versions().items()):
        if name.endswith(RESULT_SUFFIX) and (stage := name.removesuffix(RESULT_SUFFIX)) not in BUILT_IN:
            added[stage] = xxhash.xxh3_64_hexdigest(version.encode())
        else:
            core.append((name, version))
    return xxhash.xxh3_64_hexdigest(repr(core).encode()), added
