"""`dump-split-pdf-and-extract-text-output`: unpack the page stream on stdin into a folder."""

import sys
from pathlib import Path

from pdf_assets.pagestream import InvalidStreamError, StreamReader


def main() -> int:
    if len(sys.argv) != 2:
        print(f"Usage: {Path(sys.argv[0]).name} OUTDIR", file=sys.stderr)
        return 1
    folder = Path(sys.argv[1])
    if not folder.is_dir():
        print(f"{folder} is not a folder. Create it first.", file=sys.stderr)
        return 1
    try:
        _dump(StreamReader(sys.stdin.buffer), folder)
    except InvalidStreamError as error:
        print(f"The input is not a valid page stream: {error}.", file=sys.stderr)
        return 1
    except OSError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _dump(reader: StreamReader, folder: Path) -> None:
    if reader.page_count:
        (folder / "n-pages").write_text(str(reader.page_count))
    for number, page in enumerate(reader, start=1):
        (folder / f"p{number}.is-ocr").write_text("true" if page.is_ocr else "false")
        (folder / f"p{number}.txt").write_bytes(page.text.encode())
        for suffix, data in (("png", page.thumbnail), ("pdf", page.pdf)):
            if data:
                (folder / f"p{number}.{suffix}").write_bytes(data)
    if reader.error:
        (folder / "error.txt").write_bytes(reader.error.encode())
