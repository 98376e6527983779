"""List the files under the paths that a user gave."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pdf_assets.settings import Settings
from pdf_assets.store.store import FORMAT_FILE

# What file managers, archivers, editors and version control leave beside people's files.
_LITTER = re.compile(
    r"\.DS_Store|\._.*|__MACOSX|\.Spotlight-V100|\.Trashes|\.fseventsd|\.localized|Icon\r"
    r"|Thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|System Volume Information"
    r"|~\$.*|\.~lock\..*#|\.git|\.gitkeep",
    re.IGNORECASE,
)


def walk(paths: Iterable[Path], settings: Settings) -> Iterator[Path]:
    """Every file once, in a stable order, without litter or our own output.

    Links are followed. A folder that cannot be listed is yielded too, so that it gets reported.
    """
    own = {settings.dagster_home, settings.catalog_path, settings.expectations}
    seen: set[Path] = set()
    for given in paths:
        path = Path(os.path.abspath(given))
        for file in _below(path, own, ()) if path.is_dir() else [path]:
            if file not in seen:
                seen.add(file)
                yield file


def _below(folder: Path, own: Collection[Path], ancestors: tuple[Path, ...]) -> Iterator[Path]:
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
        if _LITTER.fullmatch(entry.name):
            continue
        if os.path.isdir(entry):
            yield from _below(folder / entry.name, own, (*ancestors, real))
        elif real / entry.name not in own:
            yield folder / entry.name
