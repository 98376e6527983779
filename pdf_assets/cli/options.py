"""What several commands share: the `--format` flag, and reading the settings."""

import tomllib
from typing import Any

import click
from pydantic import ValidationError
from pydantic_settings import SettingsError

from pdf_assets.errors import UsageError
from pdf_assets.settings import Settings

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    show_default=True,
    help="json prints one object a line.",
)


def load_settings(**flags: Any) -> Settings:
    """Flags that were not given leave the setting to the environment and the file."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value not in (None, ())})
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise UsageError(f"Wrong setting in a flag, PDF_ASSETS_* or pdf-assets.toml. {faults}.") from None
    except SettingsError as error:
        raise UsageError(f'Wrong PDF_ASSETS_* variable: {error}. Write a list as JSON: ["a", "b"].') from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"pdf-assets.toml is not valid TOML in UTF-8: {error}.") from None
