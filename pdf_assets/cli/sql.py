"""`pdf-assets sql`."""

from functools import partial
from itertools import chain

import click

from pdf_assets.catalog.publish import user_query
from pdf_assets.cli.options import format_option, load_settings
from pdf_assets.cli.output import print_rows

_ROWS_AT_ONCE = 1000


@click.command()
@click.argument("query")
@format_option
def sql(query: str, output_format: str) -> None:
    """Run a read-only query on the catalogue.

    Its tables are sources, documents, stage_results, pages, dates, mentions, messages and archived_links,
    and one for each stage of your own.
    """
    with user_query(load_settings()) as catalog:
        cursor = catalog.execute(query)
        rows = chain.from_iterable(iter(partial(cursor.fetchmany, _ROWS_AT_ONCE), []))
        print_rows(_distinct([column[0] for column in cursor.description or ()]), rows, output_format)


def _distinct(columns: list[str]) -> list[str]:
    """Number the repeats of a column's name, or a JSON object would keep only one of the values."""
    return [
        f"{name}_{n}" if (n := columns[:place].count(name)) else name for place, name in enumerate(columns)
    ]
