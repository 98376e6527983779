"""`pdf-assets ui`."""

import click

from pdf_assets.cli.options import load_settings


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(port: int) -> None:
    """Serve Dagster's UI on this machine, with the daemon that runs backfills."""
    from pdf_assets.orchestration.ui import serve

    serve(load_settings(), port)
