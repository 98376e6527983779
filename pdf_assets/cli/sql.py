"""`pdf-assets sql`."""

from functools import partial
from itertools import chain

import click
import duckdb

from pdf_assets.catalog.connection import check_catalog
from pdf_assets.catalog.publish import open_catalog
from pdf_assets.cli.options import format_option, load_settings
from pdf_assets.cli.output import print_rows
from pdf_assets.errors import UsageError

_ROWS_AT_ONCE = 1000


@click.command()
@click.argument("query")
@format_option
def sql(query: str, output_format: str) -> None:
    """Run a read-only query on the catalogue.

    Its tables are sources, documents, stage_results, pages, dates, mentions, messages and archived_links.
    """
    settings = load_settings()
    with open_catalog(settings) as catalog:
        try:
            cursor = catalog.execute(query)
            rows = chain.from_iterable(iter(partial(cursor.fetchmany, _ROWS_AT_ONCE), []))
            print_rows(_distinct([column[0] for column in cursor.description or ()]), rows, output_format)
        except duckdb.Error as error:
            if not isinstance(error, duckdb.ProgrammingError):  # The file may be at fault.
                check_catalog(settings.catalog_path)
            raise UsageError(str(error)) from None


def _distinct(columns: list[str]) -> list[str]:
    """A join can repeat a column's name, and a JSON object would then keep only one of the values."""
    return [
        f"{name}_{n}" if (n := columns[:place].count(name)) else name for place, name in enumerate(columns)
    ]
