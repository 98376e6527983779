"""The last resort for a file that was cut off before its list of pages."""

import mmap
import re
import shutil
from pathlib import Path

_OBJECT_OR_PAGE = re.compile(rb"(?<![0-9])([0-9]{1,8})\s{1,4}0\s{1,4}obj|/Type\s{0,4}/Page(?![A-Za-z])")


def append_page_tree(original: Path, copy: Path) -> bool:
    """Copy the file and add a page tree of the page objects found in it. False if there are none."""
    if not original.stat().st_size:
        return False
    pages: dict[int, None] = {}
    current = highest = 0
    with original.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for number in _OBJECT_OR_PAGE.findall(data):
            if number:
                current = int(number)
                highest = max(highest, current)
            elif current:
                pages[current] = None
    if not pages:
        return False
    kids = " ".join(f"{number} 0 R" for number in pages)
    tree, catalog = highest + 1, highest + 2
    shutil.copyfile(original, copy)
    with copy.open("a", encoding="ascii") as tail:
        tail.write(
            f"\n{tree} 0 obj\n<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>\nendobj\n"
            f"{catalog} 0 obj\n<< /Type /Catalog /Pages {tree} 0 R >>\nendobj\n"
            f"trailer\n<< /Root {catalog} 0 R /Size {catalog + 1} >>\n%%EOF\n"
        )
    return True
