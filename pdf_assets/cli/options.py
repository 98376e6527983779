"""What several commands share: flags, and reading the settings."""

import tomllib
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import click
from pydantic import ValidationError
from pydantic_settings import SettingsError

from pdf_assets.core.errors import UsageError
from pdf_assets.core.settings import OCR_FLAGS, Settings
from pdf_assets.store.store import Store

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    show_default=True,
    help="json prints one object a line.",
)
collection_option = click.option("--collection", metavar="NAME", help="Only what has a source with this tag.")

current_option = click.option(
    "--current", is_flag=True, help="Leave out files that have since been changed or deleted at their source."
)

Command = TypeVar("Command", bound=Callable[..., None])


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Make one decorator of several."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


processing_options = stacked(
    click.option("--no-ocr", is_flag=True, help="Finish from the text layer now, and leave OCR for later."),
    click.option(
        "--ocr-mode",
        type=click.Choice(["auto", "force", "off"]),
        help="Which pages to read.  [default: auto]",
    ),
    click.option("--ocr-preset", type=click.Choice(["fast", "balanced", "best"]), help="[default: balanced]"),
    click.option("--ocr-languages", metavar="eng+deu", help="Tesseract's names for them.  [default: auto]"),
    click.option(
        "--reset-ocr-flags",
        is_flag=True,
        help="Drop the --ocr-… flags given for these documents before.",
    ),
    click.option(
        "--profile",
        type=click.Choice(["full", "lean"]),
        help="lean makes only what search and the reader need.  [default: full]",
    ),
    click.option("--workers", type=click.IntRange(min=1), help="Worker processes.  [default: one a core]"),
    click.option("--password", "passwords", multiple=True, help="Try this on locked files. May be repeated."),
    click.option("--max-file-mb", type=float, help="Refuse larger files."),
    click.option("--max-pages", type=int, help="Refuse longer documents."),
    click.option("--max-page-seconds", type=float, help="Give up on a page after this long."),
    click.option("--max-convert-seconds", type=float, help="Give up on a conversion after this long."),
    click.option("--max-worker-mb", type=int, help="Give up on a page that needs more memory."),
)


class DocumentFlags(NamedTuple):
    """The flags that stay with the documents for which they are given."""

    given: Mapping[str, str] = {}
    drops_earlier: bool = False

    @classmethod
    def take(cls, flags: dict[str, Any]) -> "DocumentFlags":
        """Take them out of the values of `processing_options`, which are then all settings."""
        given = {name: value for name in OCR_FLAGS if (value := flags.pop(name))}
        load_settings(**given)  # Refuses a wrong one.
        return cls(given, flags.pop("reset_ocr_flags"))


def existing_store(settings: Settings) -> Store:
    if not (store := Store(settings)).exists:
        raise UsageError(f"There is no store at {store.root}. Set PDF_ASSETS_HOME or PDF_ASSETS_STORE_URL.")
    return store.prepare()


def load_settings(**flags: Any) -> Settings:
    """Read the settings, with clear errors.

    Flags that were not given leave the setting to the environment and the file.
    """
    try:
        return Settings(**{name: value for name, value in flags.items() if value not in (None, ())})
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise UsageError(f"Wrong setting in a flag, PDF_ASSETS_* or pdf-assets.toml. {faults}.") from None
    except SettingsError as error:
        raise UsageError(f'Wrong PDF_ASSETS_* variable: {error}. Write a list as JSON: ["a", "b"].') from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"pdf-assets.toml is not valid TOML in UTF-8: {error}.") from None
