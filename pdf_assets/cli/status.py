"""`pdf-assets status`."""

import click

from pdf_assets.catalog import queries
from pdf_assets.catalog.connection import connect
from pdf_assets.cli.options import format_option, load_settings
from pdf_assets.cli.output import print_records, say

_LISTED = 20


@click.command()
@click.option(
    "--failures", "only_failures", is_flag=True, help="List every input that failed, with the cause."
)
@format_option
def status(only_failures: bool, output_format: str) -> None:
    """Count what is done, pending and failed."""
    settings = load_settings()
    with connect(settings.catalog_path) as catalog:
        counts, failures = queries.counts(catalog, settings.ocr_min_confidence), queries.failures(catalog)
    if only_failures or output_format != "table":
        print_records(failures if only_failures else counts, output_format)
        return
    lines: dict[str, list[str]] = {}
    for row in counts:
        lines.setdefault(row["kind"], []).append(f"{row['count']:,} {row['status']}")
    for kind, parts in lines.items():
        say(f"{kind:<20}{', '.join(parts)}")
    if not counts:
        say("The catalogue is empty.")
    if failures:
        say()
        print_records([{key: row[key] for key in ("name", "status", "error")} for row in failures[:_LISTED]])
    if len(failures) > _LISTED:
        say(f"and {len(failures) - _LISTED:,} more: see `pdf-assets status --failures`.")
