"""Bring the catalogue up to date with the store.

The publisher asks the store itself what has changed, under a lock. So it does not matter which run
made a change, in what order runs publish, or whether one died before it could.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from pdf_assets.catalog.connection import CatalogError, Connection, check_catalog, connect, quoted
from pdf_assets.catalog.queries import known_names
from pdf_assets.catalog.rows import Row, document_rows, loss_rows, source_rows
from pdf_assets.catalog.schema import FORMAT_VERSION, TABLES, creation_sql, polars_schema
from pdf_assets.catalog.sharing import install, pull
from pdf_assets.catalog.vanished import update_losses
from pdf_assets.errors import CorruptFileError, RunError
from pdf_assets.search.indexing import update_index
from pdf_assets.search.schema import state_of
from pdf_assets.settings import Settings
from pdf_assets.store.lost import read_loss
from pdf_assets.store.members import with_members
from pdf_assets.store.store import Store
from pdf_assets.store.verify import fail_corrupt_results

_LOST = "lost"  # The revision of a lost document.
_ROWS_AT_ONCE = 4000
_THREAD_ROUNDS = 10

Revisions = dict[str | None, str]  # By content hash. None stands for the refused inputs.


def publish(
    settings: Settings,
    content_hashes: Iterable[str] | None = None,
    *,
    anew: bool = False,
    indexes: bool = True,
) -> int:
    """Publish these documents with their members, or the whole store, and count those that changed.

    With `anew`, or if the present catalogue proves to be damaged, it is built again from the whole store.
    """
    try:
        count = _publish_catalog(settings, content_hashes, anew)
        if indexes:
            publish_index(settings, anew=anew)
        return count
    except CatalogError:
        if anew or _is_sound(settings.catalog_path):
            raise
    return publish(settings, anew=True, indexes=indexes)


def _publish_catalog(settings: Settings, content_hashes: Iterable[str] | None, anew: bool) -> int:
    store, path = Store(settings).prepare(), settings.catalog_path
    with store.locks.shared("publish") as confirm_lock:
        # A log left by someone who forced a write would be replayed over every later catalogue.
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
        is_ours = pull(settings)
        published = _published_revisions(path) if is_ours and not anew else None
        if content_hashes is None or published is None:
            listed = known_names(path) if is_ours else ()
            content_hashes = {*store.content_hashes(), *listed, *store.lost.names()}
        else:
            content_hashes = with_members(store, content_hashes)
        changed = _changes(store, path if is_ours else None, published or {}, content_hashes)
        if changed:
            with store.scratch.temporary() as draft:
                if published is not None:
                    shutil.copyfile(path, draft)
                _update(draft, store, changed, is_new=published is None)
                confirm_lock()
                install(settings, store, draft)
    return len(changed.keys() - {None})


def _changes(
    store: Store, path: Path | None, published: Revisions, content_hashes: Iterable[str]
) -> Revisions:
    revisions = ((key, store.document(key).revision()) for key in content_hashes)
    differing = {key: revision for key, revision in revisions if published.get(key) != revision}
    update_losses(store, path, differing)
    current: Revisions = {None: store.refused.revision()}
    lost = store.lost.names()
    current.update((key, _LOST if key in lost else revision) for key, revision in differing.items())
    return {key: revision for key, revision in current.items() if published.get(key) != revision}


def _is_sound(path: Path) -> bool:
    with suppress(CatalogError):
        if path.exists():
            check_catalog(path)
        return True
    return False


def publish_index(settings: Settings, *, anew: bool = False) -> int:
    """Bring the search index up to the catalogue, and return its number of pages."""
    with Store(settings).locks.local("index"):
        # First, so that a catalogue published meanwhile is not missed.
        state = state_of(settings.catalog_path)
        with connect(settings.catalog_path) as catalog:
            return update_index(settings.index_path, catalog, state, anew=anew)


def compact(settings: Settings) -> None:
    """Write the catalogue and the search index afresh, so that the bytes of what was deleted are gone too."""
    store, path = Store(settings), settings.catalog_path
    with store.locks.shared("publish") as confirm_lock, store.scratch.temporary() as draft:
        pull(settings)
        with connect(draft, read_only=False) as catalog:
            catalog.execute(f"ATTACH {quoted(path)} AS old (TYPE duckdb, READ_ONLY true)")
            catalog.execute("COPY FROM DATABASE old TO catalog; CHECKPOINT catalog")
        confirm_lock()
        install(settings, store, draft)
    publish_index(settings, anew=True)


@contextmanager
def open_catalog(settings: Settings) -> Iterator[Connection]:
    """For reading. One that an earlier release wrote is first built again."""
    pull(settings)
    with connect(settings.catalog_path) as catalog:
        if catalog.execute("FROM internal.format").fetchall() == [(FORMAT_VERSION,)]:
            yield catalog
            return
    publish(settings, ())
    with connect(settings.catalog_path) as catalog:
        yield catalog


def _published_revisions(path: Path) -> Revisions | None:
    """None if the catalogue has to be built from nothing: it is missing, unreadable or of an older format."""
    if not path.exists():
        return None
    try:
        with connect(path) as catalog:
            [(version,)] = catalog.execute("FROM internal.format").fetchall()
            if version > FORMAT_VERSION:
                raise RunError(f"{path} was written by a newer release. Upgrade pdf-assets.")
            return (
                dict(catalog.execute("FROM internal.revisions").fetchall())
                if version == FORMAT_VERSION
                else None
            )
    except CatalogError:
        return None


def _update(draft: Path, store: Store, changed: Revisions, *, is_new: bool) -> None:
    with connect(draft, read_only=False) as catalog:
        catalog.begin()
        if is_new:
            catalog.execute(creation_sql())
        else:
            _delete(catalog, changed)
        # A run may have been replacing a file, so a document is read again before its files are blamed.
        for is_blamed in (False, True):
            if not (unreadable := _insert_documents(catalog, store, changed)):
                break
            for document in map(store.document, unreadable if is_blamed else ()):
                with document.in_hand():
                    fail_corrupt_results(document)
            changed = {key: store.document(key).revision() for key in unreadable}
            _delete(catalog, changed)
        else:
            _insert_documents(catalog, store, changed)
        _join_threads(catalog)
        catalog.commit()
        catalog.execute("CHECKPOINT catalog")


def _join_threads(catalog: Connection) -> None:
    """A reply that names only its parent knows no earlier start. Each round doubles how far it is traced."""
    for _ in range(_THREAD_ROUNDS):
        query = """
            UPDATE messages SET thread = start FROM (
                SELECT message_id AS id, min(thread) AS start FROM messages GROUP BY 1
            ) WHERE thread = id AND thread != start
        """
        if catalog.execute(query).fetchall() == [(0,)]:
            return


def _insert_documents(catalog: Connection, store: Store, revisions: Revisions) -> list[str]:
    """Returns the documents whose rows broke off at a corrupt or missing file."""
    waiting: dict[str, list[Row]] = defaultdict(list)
    unreadable: list[str] = []
    for content_hash, revision in revisions.items():
        try:
            for table, row in _rows(store, content_hash, revision):
                row["content_hash"] = content_hash
                waiting[table].append(row)
                if len(waiting[table]) == _ROWS_AT_ONCE:
                    _insert(catalog, table, waiting.pop(table))
        except (CorruptFileError, FileNotFoundError):
            unreadable += filter(None, [content_hash])
    for table, rows in waiting.items():
        _insert(catalog, table, rows)
    return unreadable


def _rows(store: Store, content_hash: str | None, revision: str) -> Iterator[tuple[str, Row]]:
    if content_hash is None:
        rows = source_rows(store.refused, store.refused.source_records())
    elif revision == _LOST:
        rows = loss_rows(store.document(content_hash), read_loss(store, content_hash))
    elif (document := store.document(content_hash)).is_archived:
        rows = document_rows(document)
    else:
        return
    yield "internal.revisions", {"revision": revision}
    yield from rows


def _delete(catalog: Connection, changed: Revisions) -> None:
    keys = pl.DataFrame({"key": [key or "" for key in changed]})
    catalog.register("incoming", keys.__arrow_c_stream__())
    catalog.execute("CREATE OR REPLACE TEMP TABLE changed AS FROM incoming")
    for table in TABLES:
        catalog.execute(f"DELETE FROM {table} WHERE coalesce(content_hash, '') IN (FROM changed)")


def _insert(catalog: Connection, table: str, rows: list[Row]) -> None:
    # As an Arrow stream: handing DuckDB the frame itself would need PyArrow.
    catalog.register("incoming", pl.from_dicts(rows, schema=polars_schema(table)).__arrow_c_stream__())
    catalog.execute(f"INSERT INTO {table} FROM incoming")
