"""`pdf-assets export`."""

import json
import sys
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import click

from pdf_assets.cli.options import collection_option, load_settings
from pdf_assets.cli.output import say, say_some
from pdf_assets.cli.progress import ProgressBar
from pdf_assets.errors import DocumentError
from pdf_assets.export import files, tables
from pdf_assets.export.apario import AparioExport
from pdf_assets.export.blobproc import BlobprocExport
from pdf_assets.export.destination import Destination
from pdf_assets.export.ftm import FtmExport
from pdf_assets.export.items import Item, list_items
from pdf_assets.settings import Settings

_SOME_FAILED = 3
_destination = click.argument("dest", type=click.Path(file_okay=False, path_type=Path))


@click.group()
def export() -> None:
    """Write the results for other programs. Exits 3 if some document could not be written whole."""


@export.command()
@_destination
@collection_option
def text(dest: Path, collection: str | None) -> None:
    """A text file for each document, with a form feed after each page."""
    items, destination = list_items(load_settings(), collection), Destination(dest)
    _write_each(items, destination.folder, files.TextExport(items, destination).write)


@export.command()
@_destination
@collection_option
def pdf(dest: Path, collection: str | None) -> None:
    """Searchable PDFs under their original names."""
    items, destination = list_items(load_settings(), collection), Destination(dest)
    _write_each(items, destination.folder, files.PdfExport(items, destination).write)


@export.command()
@_destination
@collection_option
def parquet(dest: Path, collection: str | None) -> None:
    """A Parquet file for each table of the catalogue."""
    names = tables.write_parquet(load_settings(), collection, Destination(dest))
    say(f"Wrote {', '.join(names)} to {dest}.")


@export.command()
@_destination
@collection_option
def apario(dest: Path, collection: str | None) -> None:
    """Apario's directory of pages, pictures and JSON records. Missing renditions are made first."""
    settings = load_settings()
    items, destination = list_items(settings, collection), Destination(dest)
    _make_renditions(settings, items)
    _write_each(items, destination.folder, AparioExport(destination).write)


@export.command()
@click.argument("dest", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--dataset", required=True, help="The name from which ids are made: Aleph's foreign id.")
@click.option("--fragments", is_flag=True, help="Several lines an entity, each with its fragment and origin.")
@click.option("--namespace", help="Sign the ids with this.")
@collection_option
def ftm(
    dest: Path | None, dataset: str, fragments: bool, namespace: str | None, collection: str | None
) -> None:
    """FollowTheMoney entities, a line each: on standard output, or in DEST beside an archive of the files."""
    items = list_items(load_settings(), collection, containers=True)
    entities = FtmExport(items, dataset, namespace=namespace, fragments=fragments)
    destination = Destination(dest) if dest else None
    of_documents = (entity for item in items for entity in entities.of_document(item, destination))
    lines = (json.dumps(entity) + "\n" for entity in chain(of_documents, entities.shared()))
    if not destination:
        sys.stdout.writelines(lines)
        return
    with destination.staging("entities.ftm.json") as draft, draft.open("w") as file:
        file.writelines(lines)
    say(f"Exported {len(items):,} documents to {destination.folder}.")


@export.command()
@click.argument("dest")
@collection_option
def blobproc(dest: str, collection: str | None) -> None:
    """blobproc's text, thumbnails and TEI, as far as they are missing. Owned documents are left out.

    DEST is a folder, s3://bucket/prefix, or just s3:// for the buckets sandcrawler and thumbnail.
    """
    settings = load_settings()
    items = [item for item in list_items(settings, collection) if not all(s["owner"] for s in item.sources)]
    _write_each(items, dest, BlobprocExport(dest, settings).write)


def _make_renditions(settings: Settings, items: Sequence[Item]) -> None:
    from pdf_assets.cli.ingestion import make_plan, run_ingest

    opened = [item.document.content_hash for item in items if item.page_count]
    if opened and run_ingest(make_plan(settings, "renditions,split_pages,text"), [], opened).is_interrupted:
        raise click.Abort


def _write_each(items: Sequence[Item], place: Path | str, write: Callable[[Item], None]) -> None:
    left_out = []
    with ProgressBar("Exporting", len(items), "documents") as bar:
        for count, item in enumerate(items, start=1):
            try:
                if not item.page_count:
                    raise DocumentError(item.error or "It has not been processed yet.")
                write(item)
            except DocumentError as error:
                left_out.append(f"{item.name}: {error}")
            bar.show(count)
    say(f"Exported {len(items) - len(left_out):,} of {len(items):,} documents whole to {place}.")
    say_some(left_out, rest=": see `pdf-assets status --inputs`")
    sys.exit(_SOME_FAILED if left_out else 0)
