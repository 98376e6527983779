"""`pdf-assets status`."""

import click

from pdf_assets.catalog.connection import Connection
from pdf_assets.catalog.coverage import Scope, coverage
from pdf_assets.catalog.input_status import InputStatus
from pdf_assets.catalog.overview import Count, count_facets
from pdf_assets.catalog.publish import open_catalog
from pdf_assets.catalog.queries import Record, require_collection
from pdf_assets.catalog.staleness import stale_results
from pdf_assets.cli.options import collection_option, format_option, load_settings
from pdf_assets.cli.output import print_records, print_rows, say
from pdf_assets.core.errors import UsageError
from pdf_assets.pipeline.plan import full_plan

_LISTED = 20


@click.command()
@click.option("--inputs", is_flag=True, help="List every file and row: done, duplicate, pending or failed.")
@click.option("--failures", is_flag=True, help="List what failed, with the cause.")
@click.option("--findings", is_flag=True, help="List what a person should check, such as parts left unread.")
@click.option(
    "--overview", is_flag=True, help="Count documents and pages by type, language, folder, year and more."
)
@collection_option
@format_option
def status(
    inputs: bool, failures: bool, findings: bool, overview: bool, collection: str | None, output_format: str
) -> None:
    """Count what is done, pending, stale and failed."""
    if findings + overview + (inputs or failures) > 1:
        raise UsageError(f"Give --{'findings' if findings else 'overview'} without the other lists.")
    settings = load_settings()
    with open_catalog(settings) as catalog:
        require_collection(catalog, collection)
        input_status = InputStatus(catalog, list(full_plan(settings).selected), Scope(collection))
        if overview:
            _show_overview(catalog, Scope(collection), output_format)
        elif inputs:
            rows = input_status.inputs()
            print_records([row for row in rows if row["state"] == "failed" or not failures], output_format)
        elif failures:
            print_records(input_status.failures(), output_format)
        elif findings:
            rows = input_status.findings(settings.ocr_min_confidence)
            columns = ("path", "page", "kind", "detail")
            print_records(
                [{key: row[key] for key in columns} for row in rows] if output_format == "table" else rows,
                output_format,
            )
        else:
            counts = input_status.counts(settings.ocr_min_confidence) + [
                {"kind": "stale results", "status": stage, "count": count}
                for stage, count in stale_results(catalog, settings, Scope(collection)).items()
            ]
            if output_format == "table":
                has_failures = any((row["kind"], row["status"]) == ("inputs", "failed") for row in counts)
                _describe(counts, input_status.failures() if has_failures else [])
            else:
                print_records(counts, output_format)


def _show_overview(catalog: Connection, scope: Scope, output_format: str) -> None:
    print_rows(Count._fields, count_facets(catalog, scope), output_format)
    if gaps := coverage(catalog, scope).gaps:
        say(f"Not read: {gaps}.", err=output_format != "table")


def _describe(counts: list[Record], failures: list[Record]) -> None:
    lines: dict[str, list[str]] = {}
    for row in counts:
        lines.setdefault(row["kind"], []).append(f"{row['count']:,} {row['status']}")
    for kind, parts in lines.items():
        say(f"{kind:<20}{', '.join(parts)}")
    if "stale results" in lines:
        say("\nTo make the stale results again, run `pdf-assets ingest`.")
    if "findings" in lines:
        say("\nTo list the findings, run `pdf-assets status --findings`.")
    if not counts:
        say("The catalogue is empty.")
    if failures:
        say()
        print_records([{key: row[key] for key in ("path", "status", "error")} for row in failures[:_LISTED]])
    if len(failures) > _LISTED:
        say(f"and {len(failures) - _LISTED:,} more: see `pdf-assets status --failures`.")
