"""Name a file or a source in few words."""

from pathlib import Path

from pdf_assets.core.filenames import printable
from pdf_assets.intake.folders import local_path
from pdf_assets.store.records import Source


def short(path: Path) -> str:
    return printable(path.relative_to(here) if path.is_relative_to(here := Path.cwd()) else path)


def label(source: Source) -> str:
    path = local_path(source)
    place = short(path) if path else source.name if source.uri.startswith("file:") else source.uri
    return f"row {source.manifest_row}, {place}" if source.manifest else place
