"""Find Tesseract's language data. The library comes in a wheel, but its data from the system.

Run as a module, it exits 1 unless the languages in its argument are installed.
"""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from pdf_assets.core.errors import UsageError

_PREFIXES = (sys.prefix, "/usr", "/usr/local", "/opt/homebrew", "/opt/local")
_BELOW_PREFIX = ("share/tesseract-ocr/*/tessdata", "share/tessdata", "share/tesseract/tessdata")


def find_tessdata(languages: str, folder: Path | None = None) -> Path:
    """The folder that holds all of `languages` (`eng+deu`). Raises `UsageError` if there is none."""

    def missing_from(candidate: Path) -> list[str]:
        return [name for name in languages.split("+") if not (candidate / f"{name}.traineddata").is_file()]

    best = min([folder] if folder else _usual_folders(), key=lambda path: len(missing_from(path)))
    if missing := missing_from(best):
        place = f" in {folder}" if folder else ""
        raise UsageError(
            f"Tesseract has no data for {', '.join(missing)}{place}. "
            f"Install it with `{_install_command(missing)}`, or pass --no-ocr."
        )
    return best


def data_digest(tessdata: Path, languages: str) -> str:
    """Give the SHA-256 of each language's file."""
    files = (tessdata / f"{name}.traineddata" for name in languages.split("+"))
    return " ".join(_sha256(file, file.stat().st_ctime_ns) for file in files)


@cache
def _sha256(file: Path, _changed_at: int) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _usual_folders() -> list[Path]:
    found = [path for prefix in _PREFIXES for pattern in _BELOW_PREFIX for path in Path(prefix).glob(pattern)]
    chosen = os.environ.get("TESSDATA_PREFIX")
    return [Path(chosen), Path(chosen, "tessdata"), *found] if chosen else found or [Path("/usr/share")]


def _install_command(languages: list[str]) -> str:
    if sys.platform == "darwin":
        return "brew install tesseract" + ("" if languages == ["eng"] else " tesseract-lang")
    packages = (f"tesseract-ocr-{name.lower().replace('_', '-')}" for name in languages)
    return f"sudo apt-get install {' '.join(packages)}"


if __name__ == "__main__":
    try:
        find_tessdata(sys.argv[1])
    except UsageError:
        sys.exit(1)
