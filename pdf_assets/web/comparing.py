"""Two documents side by side, with what changed."""

from fastapi import APIRouter, HTTPException, Request, Response

from pdf_assets.api.comparison import Comparison, Marked
from pdf_assets.web.access import TheCaller, TheDocument, readable_document
from pdf_assets.web.site import TheSite, page

router = APIRouter(include_in_schema=False)


@router.get("/compare/{old_hash}/{content_hash}")
def compare(
    request: Request,
    old_hash: str,
    new: TheDocument,
    site: TheSite,
    caller: TheCaller,
    number: int | None = None,
) -> Response:
    """`number` is a page of the second document, by default the first that differs."""
    comparison = Comparison(old := readable_document(old_hash, site, caller), new)
    pairs = {change.new_page: change.old_page for change in reversed(list(comparison.changes()))}
    number = min(pairs, default=1) if number is None else number
    if not 1 <= number <= len(comparison.new.pages):
        raise HTTPException(404, "There is no such page.")
    old_number = pairs.get(number) or comparison.old_page_for(number)
    sides = [
        {"hash": document.content_hash, "name": document.name_for_all(document.sources()), "number": own}
        | {"pieces": _pieces(marked, own, tag)}
        for document, marked, own, tag in (
            (old, comparison.old, old_number, "del"),
            (new, comparison.new, number, "ins"),
        )
    ]
    return page(request, "compare.html", sides=sides, changed=sorted(pairs), comparison=comparison)


def _pieces(side: Marked, number: int, tag: str) -> list[tuple[str, str]]:
    """Cut the page's text into parts, each with the element that marks it, if any."""
    spans = [(*span, tag) for span in side.changed.get(number, ())]
    text, pieces, done = side.pages[number - 1].text, [], 0
    for start, end, own in sorted([*spans, *((*span, "u") for span in side.noise.get(number, ()))]):
        pieces += [(text[done:start], ""), (text[max(done, start) : end], own)]
        done = max(done, end)
    return [*pieces, (text[done:], "")]
