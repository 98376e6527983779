"""`pdf-assets ui`."""

import os
import sys

import click

from pdf_assets.cli.options import load_settings
from pdf_assets.core.errors import UsageError


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(port: int) -> None:
    """Serve Dagster's UI on this machine, with the daemon that runs backfills."""
    from pdf_assets.orchestration.instance import open_instance

    settings = load_settings()
    if "[" in str(settings.dagster_home):
        raise UsageError(
            f"Dagster's UI cannot read {settings.dagster_home}, which has [ in it. Rename the folder."
        )
    open_instance(settings).dispose()
    environment = os.environ | {"PDF_ASSETS_HOME": str(settings.home), "DAGSTER_DISABLE_TELEMETRY": "1"}
    arguments = ["dev", "-m", "pdf_assets.definitions", "--host", "127.0.0.1", "--port", str(port)]
    os.execve(sys.executable, [sys.executable, "-m", "dagster", *arguments], environment)
