"""Questions about a page's objects, asked of qpdf."""

import pikepdf


def content_streams(page: pikepdf.Page) -> list[pikepdf.Stream]:
    return [stream for stream in _contents(page) if isinstance(stream, pikepdf.Stream)]


def resources(page: pikepdf.Page, kind: str) -> dict[str, object]:
    """The page's fonts (`/Font`) or pictures (`/XObject`) by name. One that is not in the file is None."""
    listed = page.obj.get("/Resources")
    group = listed.get(kind) if isinstance(listed, pikepdf.Dictionary) else None
    return dict(group.items()) if isinstance(group, pikepdf.Dictionary) else {}


def lacks_content(page: pikepdf.Page) -> bool:
    """Whether the page refers to drawing instructions or pictures that are not in the file."""
    parts = [*_contents(page), *resources(page, "/XObject").values()]
    return not all(isinstance(part, pikepdf.Stream) for part in parts)


def _contents(page: pikepdf.Page) -> list[object]:
    # Only `items` tells a reference to a lost object from a page that never had contents.
    for key, value in page.obj.items():
        if key == "/Contents":
            return list(value) if isinstance(value, pikepdf.Array) else [value]
    return []
