"""The `pdf-assets` command, and how errors become exit codes."""

import gc
import io
import sys

import click

from pdf_assets.cli.doctor import doctor
from pdf_assets.cli.expect import expect
from pdf_assets.cli.ingest import ingest
from pdf_assets.cli.output import complain
from pdf_assets.cli.retry import retry
from pdf_assets.cli.show import show
from pdf_assets.cli.sql import sql
from pdf_assets.cli.status import status
from pdf_assets.cli.ui import ui
from pdf_assets.cli.upkeep import forget, rebuild, verify
from pdf_assets.errors import RunError, UsageError


@click.group(
    commands=[ingest, status, retry, show, sql, verify, rebuild, forget, expect, ui, doctor],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pdf-assets")
def pdf_assets() -> None:
    """Turn a heap of documents into pages, text, dates and a searchable catalogue.

    Results go to PDF_ASSETS_HOME, which is ./data unless you set it.
    """


def main() -> None:
    # Collecting garbage among Dagster's modules, as they load and again at exit, takes half a second.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Documents' text is in any script, whatever the locale.
    try:
        pdf_assets()
    except UsageError as error:
        complain(str(error))
        sys.exit(2)
    except (RunError, OSError) as error:
        complain(str(error))
        sys.exit(1)
    finally:
        gc.freeze()
