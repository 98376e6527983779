"""`pdf-assets verify`, `rebuild` and `forget`: the commands that look after the store."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import click

from pdf_assets.catalog.publish import compact, publish
from pdf_assets.catalog.queries import Record, known_names, row_counts
from pdf_assets.cli.choosing import named_hashes
from pdf_assets.cli.options import format_option, load_settings
from pdf_assets.cli.output import print_records, say
from pdf_assets.cli.progress import ProgressBar
from pdf_assets.errors import UsageError
from pdf_assets.pipeline.plan import full_plan
from pdf_assets.settings import Settings
from pdf_assets.store.document import ORIGINAL_RECORD
from pdf_assets.store.members import erase, with_members
from pdf_assets.store.store import Store
from pdf_assets.store.verify import document_faults, source_faults

_FAULTS_FOUND = 3


@click.command()
@click.option(
    "--discard", is_flag=True, help="Delete what is corrupt, so that the next ingest makes it again."
)
@format_option
def verify(discard: bool, output_format: str) -> None:
    """Hash the store again, and list what is missing or corrupt. Exits 3 if anything is."""
    settings = load_settings()
    store, names = _existing_store(settings), known_names(settings.catalog_path)
    hashes = sorted({*store.content_hashes(), *names})
    rows: list[Record] = [
        {"content_hash": None, "name": None, "problem": problem, "file": store.refused.location(file)}
        for file, problem in source_faults(store.refused)
    ]
    threads = ThreadPoolExecutor(settings.workers)
    try:
        with ProgressBar("Verifying", len(hashes), "documents") as bar:
            for count, faults in enumerate(threads.map(partial(_verify, store, names, discard), hashes), 1):
                rows += faults
                bar.show(count)
    finally:
        threads.shutdown(cancel_futures=True)
    print_records(rows, output_format)
    verdict = f"{len(rows):,} files are missing or corrupt" if rows else "nothing is missing or corrupt"
    say(f"Verified {len(hashes):,} documents: {verdict}.", err=output_format != "table")
    if rows:
        step = "Run" if discard else "Run `pdf-assets verify --discard`, then"
        say(f"{step} `pdf-assets ingest`, with the input of any lost original.", err=output_format != "table")
        sys.exit(_FAULTS_FOUND)


def _verify(store: Store, names: dict[str, str], discard: bool, content_hash: str) -> list[Record]:
    document = store.document(content_hash)
    with document.in_hand():
        faults = list(document_faults(document))
        for file, problem in faults:
            if discard and problem == "corrupt":
                document.remove(file)
    if faults and faults[0].file == ORIGINAL_RECORD and store.is_forgotten(content_hash):
        return []
    known = {"content_hash": content_hash, "name": names.get(content_hash)}
    return [known | {"problem": problem, "file": document.location(file)} for file, problem in faults]


@click.command()
def rebuild() -> None:
    """Restore the catalogue and Dagster's partitions from the store alone. Nothing is recomputed."""
    from pdf_assets.orchestration.upkeep import restore_partitions

    settings = load_settings()
    hashes = sorted(_existing_store(settings).content_hashes())
    publish(settings, hashes, anew=True)
    restore_partitions(full_plan(settings), hashes)
    counts = ", ".join(f"{count:,} {table}" for table, count in row_counts(settings.catalog_path).items())
    say(f"Rebuilt {settings.catalog_path} ({counts}) and {len(hashes):,} partitions.")


@click.command()
@click.argument("docs", metavar="DOC...", nargs=-1, required=True)
def forget(docs: tuple[str, ...]) -> None:
    """Remove documents with all that was derived from them or found in them. Your own files stay.

    DOC is a path, a file name or the start of a hash. Sensors will not take the document in again;
    `ingest` will.
    """
    from pdf_assets.orchestration.upkeep import forget_partitions

    settings = load_settings()
    store, hashes = _existing_store(settings), list(dict.fromkeys(named_hashes(settings, docs)))
    names = known_names(settings.catalog_path)
    family = with_members(store, hashes)
    hashes = [gone for content_hash in hashes for gone in erase(store, content_hash)]
    forget_partitions(settings, hashes)
    # Last, so that the same words still name the document if this is interrupted.
    publish(settings, family)
    compact(settings)
    for content_hash in hashes:
        say(f"Forgot {names.get(content_hash, 'a document')} ({content_hash}).")


def _existing_store(settings: Settings) -> Store:
    if not (store := Store(settings)).exists:
        raise UsageError(f"There is no store at {store.root}. Set PDF_ASSETS_HOME or PDF_ASSETS_STORE_URL.")
    return store.prepare()
