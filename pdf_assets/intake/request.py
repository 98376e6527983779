"""From what a user asked to ingest to the list of sources. Nothing is downloaded or written here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pdf_assets.errors import UsageError
from pdf_assets.filenames import printable
from pdf_assets.intake.folders import file_source, walk
from pdf_assets.intake.manifest.matching import Matcher
from pdf_assets.intake.manifest.records import Manifest
from pdf_assets.intake.urls import is_url, url_source
from pdf_assets.settings import Settings
from pdf_assets.store.records import Source
from pdf_assets.store.store import Store


@dataclass(frozen=True)
class Listing:
    sources: list[Source]
    manifest: Manifest | None = None
    unlisted: list[Source] = field(default_factory=list)  # Among the sources: files that no row names.


def list_sources(
    places: Sequence[str],
    settings: Settings,
    manifest: Manifest | None = None,
    metadata: Mapping[str, str] = {},
) -> Listing:
    """`places` are files, folders, URLs and `s3://` prefixes."""
    remote: list[Source] = []
    files: dict[Path, str] = {}
    alone: set[Path] = set()
    for place in dict.fromkeys(places):
        if is_url(place):
            remote += _in_bucket(place, settings) if place.startswith("s3://") else [url_source(place)]
        elif not os.path.lexists(root := Path(os.path.abspath(place))) or not place:
            raise UsageError(f"{place!r} does not exist.")
        else:
            alone.add(root)
            for file in walk([root], settings):
                files.setdefault(file, file.name if file == root else file.relative_to(root).as_posix())
    listed: list[Source] = []
    if manifest:
        files.pop(manifest.path, None)
        matcher = Matcher(manifest, files)
        listed = list(matcher.sources())
        files = {file: relative for file, relative in files.items() if file not in matcher.matched}
    local = [
        file_source(file).model_copy(update={"path": None if file in alone else printable(relative)})
        for file, relative in files.items()
    ]
    sources = [tagged(source, settings, metadata) for source in (*listed, *local, *remote)]
    return Listing(sources, manifest, local if manifest else [])


def drop_outdated_rows(listing: Listing, settings: Settings) -> None:
    """Forget the refusals of rows that the manifest no longer has, as when they were corrected."""
    if listing.manifest:
        refused, current = Store(settings).refused, {source.id for source in listing.sources}
        for source in refused.sources():
            is_ours = (source.manifest, source.collection) == (
                listing.manifest.path.as_uri(),
                settings.collection,
            )
            if is_ours and source.id not in current:
                refused.remove_source(source)


def tagged(source: Source, settings: Settings, metadata: Mapping[str, str] = {}) -> Source:
    return source.model_copy(
        update={"collection": settings.collection, "metadata": {**metadata, **source.metadata}}
    )


def _in_bucket(url: str, settings: Settings) -> list[Source]:
    from pdf_assets.intake.bucket import bucket_sources, s3_client

    if sources := list(bucket_sources(s3_client(settings.s3_endpoint_url), url, settings)):
        return sources
    raise UsageError(f"{url} is neither an object nor a folder with objects in it.")
