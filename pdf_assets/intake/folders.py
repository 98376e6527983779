"""Files of this machine: listing them, and naming them as sources."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote_to_bytes

from pdf_assets.filenames import is_litter, printable
from pdf_assets.settings import Settings
from pdf_assets.store.records import Source
from pdf_assets.store.store import FORMAT_FILE


def walk(paths: Iterable[Path], settings: Settings, *, follows_links: bool = True) -> Iterator[Path]:
    """Every file once, in a stable order, without litter or our own output.

    A folder that cannot be listed is yielded too, so that it gets reported.
    """
    own = {
        settings.dagster_home,
        settings.catalog_path,
        settings.expectations,
        settings.work_path,
        settings.index_path,
        settings.spool_failures_path,
    }
    seen: set[Path] = set()
    for given in paths:
        path = Path(os.path.abspath(given))
        for file in _below(path, own, (), follows_links) if path.is_dir() else [path]:
            if file not in seen:
                seen.add(file)
                yield file


def file_source(path: Path) -> Source:
    version = file_version(path)
    size = int(version.split()[0]) if version else None
    return Source(name=printable(path.name), uri=path.as_uri(), version=version, size_bytes=size)


def local_path(source: Source) -> Path | None:
    if source.local_copy or not source.uri.startswith("file://"):
        return source.local_copy
    return Path(os.fsdecode(unquote_to_bytes(source.uri.removeprefix("file://"))))


def file_version(path: Path) -> str | None:
    """With the time of the last change of any kind, which no program can set back."""
    try:
        found = path.stat()
    except OSError:
        return None
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def _below(
    folder: Path, own: Collection[Path], ancestors: tuple[Path, ...], follows_links: bool
) -> Iterator[Path]:
    real = folder.resolve()
    if real in own or real in ancestors:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    if any(entry.name == FORMAT_FILE for entry in entries):
        return
    for entry in entries:
        if is_litter(entry.name):
            continue
        if os.path.isdir(entry) and (follows_links or not entry.is_symlink()):
            yield from _below(folder / entry.name, own, (*ancestors, real), follows_links)
        elif real / entry.name not in own:
            yield folder / entry.name
