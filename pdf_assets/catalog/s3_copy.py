"""Keep a copy of the catalogue on each machine, when the store and the catalogue are on S3."""

from contextlib import suppress
from pathlib import Path

from pdf_assets.core.settings import MEGABYTE, Settings
from pdf_assets.store.store import Store

_FOLDER, _FILE = "catalog", "catalog.duckdb"


def pull(settings: Settings) -> bool:
    """Bring this machine's copy up to date. False if the store should have a catalogue, and has none."""
    if not settings.store_url:
        return True
    store = Store(settings)
    with store.locks.local("catalog-copy"):
        if not (version := store.folder(_FOLDER).names().get(_FILE)):
            return False
        if not _is_copy_of(settings, version):
            store.scratch.prepare()
            with (
                store.folder(_FOLDER).open(_FILE) as file,
                store.scratch.writing(settings.catalog_path) as copy,
            ):
                while block := file.read(32 * MEGABYTE):
                    copy.write(block)
            settings.catalog_path.chmod(0o444)
            _note_version(settings, version)
    return True


def install(settings: Settings, store: Store, draft: Path) -> None:
    """Make the draft the catalogue. The caller holds the publisher's lock."""
    draft.chmod(0o444)
    if not settings.store_url:
        draft.replace(settings.catalog_path)
        return
    with store.locks.local("catalog-copy"), store.scratch.temporary() as upload:
        upload.hardlink_to(draft)
        store.folder(_FOLDER).put(_FILE, upload)
        draft.replace(settings.catalog_path)
        _note_version(settings, store.folder(_FOLDER).names()[_FILE])


def _is_copy_of(settings: Settings, version: str) -> bool:
    with suppress(FileNotFoundError):
        return (settings.work_path / "catalog-version").read_text() == _stamp(settings, version)
    return False


def _note_version(settings: Settings, version: str) -> None:
    (settings.work_path / "catalog-version").write_text(_stamp(settings, version))


def _stamp(settings: Settings, version: str) -> str:
    return f"{version} {settings.catalog_path.stat().st_mtime_ns}"
