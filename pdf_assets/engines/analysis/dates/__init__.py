"""Find the dates in a document's text, each at the precision it was written with.

`scan` finds candidates on a page, using the readers in `written`, `numeric` and `years`;
`resolve` settles what they leave open against the whole document.
"""

from collections.abc import Iterable, Iterator

from pdf_assets.engines.analysis.dates.model import Date, Order
from pdf_assets.engines.analysis.dates.resolve import Resolver

__all__ = ["Date", "find_dates", "find_dates_in_pages"]


def find_dates(text: str, *, order: Order = "mdy", century_start: int = 1940) -> list[Date]:
    """Return the dates in `text` in text order, one for each occurrence.

    `order` and `century_start` (the first of the 100 years that a two-digit year can mean) apply
    only where the text's other dates give no hint. An invalid setting raises `ValueError`.
    """
    return [date for _, date in find_dates_in_pages([text], order=order, century_start=century_start)]


def find_dates_in_pages(
    pages: Iterable[str], *, order: Order = "mdy", century_start: int = 1940
) -> Iterator[tuple[int, Date]]:
    """Like `find_dates` for a whole document: give each date with its page number, from 1.

    The last page can settle a date on the first, so `pages` is read to its end, once, before
    anything is returned. No page's text is kept.
    """
    # Compiling the patterns takes longer than the rest of the import, and most commands find no dates.
    from pdf_assets.engines.analysis.dates.scan import scan

    resolver = Resolver(order, century_start)
    found = [(number, candidate) for number, text in enumerate(pages, 1) for candidate in scan(text)]
    for _, candidate in found:
        resolver.learn(candidate)
    return ((number, date) for number, candidate in found if (date := resolver.resolve(candidate)))
