"""From what a user asked to ingest to the list of sources. Nothing is downloaded or written here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pdf_assets.core.errors import UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.intake.bucket import bucket_sources
from pdf_assets.intake.currency import apply_changes, gone_from_bucket, gone_from_folder
from pdf_assets.intake.folders import file_source, walk
from pdf_assets.intake.manifest.matching import Matcher
from pdf_assets.intake.manifest.records import Manifest
from pdf_assets.intake.urls import is_url, url_source
from pdf_assets.store.buckets import buckets_at
from pdf_assets.store.buckets.base import SCHEMES
from pdf_assets.store.records import Source
from pdf_assets.store.store import Store


@dataclass(frozen=True)
class Listing:
    sources: list[Source]
    manifest: Manifest | None = None
    unlisted: list[Source] = field(default_factory=list)  # Among the sources: files that no row names.
    contents: dict[str, set[str]] = field(default_factory=dict)  # The URIs in each folder and prefix.


def list_sources(
    places: Sequence[str],
    settings: Settings,
    manifest: Manifest | None = None,
    metadata: Mapping[str, str] = {},
) -> Listing:
    """List the sources to ingest. `places` are files, folders, URLs and prefixes in buckets."""
    remote: list[Source] = []
    roots: dict[Path, Path] = {}  # For each local file, the place in which it was first found.
    contents: dict[str, set[str]] = {}
    for place in dict.fromkeys(places):
        if place.startswith(SCHEMES) and is_url(place):
            remote += (objects := _in_bucket(place, settings))
            contents[place] = {source.uri for source in objects}
        elif is_url(place):
            remote.append(url_source(place))
        elif not os.path.lexists(root := Path(os.path.abspath(place))) or not place:
            raise UsageError(f"{place!r} does not exist.")
        elif root.is_dir():
            files = list(walk([root], settings))
            roots.update((file, root) for file in files if file not in roots)
            contents[str(root)] = {file.as_uri() for file in files}
        else:
            roots[root] = root
    listed: list[Source] = []
    if manifest:
        roots.pop(manifest.path, None)
        paths = {f: f.name if f == root else f.relative_to(root).as_posix() for f, root in roots.items()}
        matcher = Matcher(manifest, paths)
        listed = list(matcher.sources())
        roots = {file: root for file, root in roots.items() if file not in matcher.matched}
    local = [file_source(file, root) for file, root in roots.items()]
    sources = [tagged(source, settings, metadata) for source in (*listed, *local, *remote)]
    return Listing(sources, manifest, local if manifest else [], contents)


def mark_gone(listing: Listing, settings: Settings) -> None:
    """Record that the sources which these folders and prefixes no longer have are not current."""
    for place, listed in listing.contents.items():
        if place.startswith(SCHEMES):
            apply_changes(settings, gone_from_bucket(settings, place, listed))
        else:
            apply_changes(settings, gone_from_folder(settings, Path(place), listed))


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
    if sources := list(bucket_sources(buckets_at(url, settings.s3_endpoint_url), url, settings)):
        return sources
    raise UsageError(f"{url} is neither an object nor a folder with objects in it.")
