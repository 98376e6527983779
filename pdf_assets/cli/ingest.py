"""`pdf-assets ingest`: its flags and exit codes."""

import sys
from pathlib import Path

import click

from pdf_assets.cli.options import load_settings

_SOME_FAILED, _INTERRUPTED = 3, 130


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, readable=False, path_type=Path))
@click.option("--select", metavar="ASSET,...", help="Make only these assets, and what they need.")
@click.option(
    "--no-ocr", is_flag=True, help="Finish from the text layer now, and leave OCR to a later ingest."
)
@click.option(
    "--ocr-mode", type=click.Choice(["auto", "force", "off"]), help="Which pages to read.  [default: auto]"
)
@click.option("--ocr-preset", type=click.Choice(["fast", "balanced", "best"]), help="[default: balanced]")
@click.option("--ocr-languages", metavar="eng+deu", help="Tesseract's names for them.  [default: eng]")
@click.option("--workers", type=click.IntRange(min=1), help="Worker processes.  [default: one a core]")
@click.option("--password", "passwords", multiple=True, help="Try this on locked files. May be repeated.")
@click.option("--force", is_flag=True, help="Redo the assets although they are current or failed before.")
@click.option(
    "--register-only", is_flag=True, help="Only archive, and print the outstanding partition ranges."
)
def ingest(
    paths: tuple[Path, ...],
    select: str | None,
    no_ocr: bool,
    force: bool,
    register_only: bool,
    **settings: object,
) -> None:
    """Archive and process files and folders.

    Without PATHS, finish whatever is outstanding in the store. Exits 0 if all went well, 3 if some
    input failed, 2 on wrong usage and 1 if the run itself broke.
    """
    from pdf_assets.cli.ingestion import make_plan, run_ingest

    plan = make_plan(load_settings(**settings), select, no_ocr=no_ocr, force=force)
    summary = run_ingest(paths, plan, register_only=register_only)
    # With --register-only, stdout is for a script to read.
    summary.print(err=register_only)
    sys.exit(_INTERRUPTED if summary.is_interrupted else _SOME_FAILED if summary.failures else 0)
