"""The pages that a reader has picked, which their browser keeps, and the one PDF that is made of them."""

import re
from itertools import groupby
from operator import itemgetter
from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from pdf_assets.core.errors import DocumentError, UsageError
from pdf_assets.export.pages import Chosen
from pdf_assets.sdk.outputs import page_count
from pdf_assets.search.opening import open_finder
from pdf_assets.web import pictures
from pdf_assets.web.access import PICKS_COOKIE, TheCaller, TheReader, go_to, keep_cookie, visible_document
from pdf_assets.web.files import as_attachment
from pdf_assets.web.parameters import TheSearch
from pdf_assets.web.site import Site, TheSite, page, small_body
from pdf_assets.web.tokens import READ, Caller
from pdf_assets.workers.worker import WorkerLostError

router = APIRouter(include_in_schema=False)

_MOST_PAGES = 500
_COOKIE_BYTES = 3900

Pick = tuple[str, int]


def picked(request: Request) -> list[Pick]:
    return _parse(request.cookies.get(PICKS_COOKIE, ""))


def _parse(text: str) -> list[Pick]:
    """Read `HASH.1.2-HASH.7`."""
    found = re.findall(r"([0-9a-f]{40})((?:\.[0-9]{1,9})+)", text)
    return [(key, int(number)) for key, numbers in found for number in numbers[1:].split(".")]


@router.post("/picks")
def pick(request: Request, _: TheCaller, body: Annotated[bytes, Depends(small_body)]) -> Response:
    """Pick the form's `page`, or put it back. Without one, all are put back."""
    form = parse_qs(body.decode(errors="replace"))
    given, picks = _parse(form.get("page", [""])[0]), picked(request)
    picks = [item for item in (*picks, *given) if (item in picks) != (item in given)] if given else []
    value = "-".join(key + "".join(f".{n}" for _, n in own) for key, own in groupby(picks, itemgetter(0)))
    if len(value) > _COOKIE_BYTES:
        raise UsageError("No more pages can be picked. Download these, and start anew.")
    return keep_cookie(request, go_to(request, form.get("next", ["picks"])[0]), PICKS_COOKIE, value)


@router.get("/picks")
def picks_page(request: Request, site: TheSite, caller: TheCaller) -> Response:
    return page(request, "picks.html", chosen=_chosen(site, caller, picked(request)))


@router.get("/picks.pdf")
def picks_pdf(request: Request, site: TheSite, caller: TheCaller) -> Response:
    return _pdf(site, _chosen(site, caller, picked(request)), "")


@router.get("/hits.pdf")
def hits_pdf(site: TheSite, caller: TheCaller, reader: TheReader, asked: TheSearch) -> Response:
    found = open_finder(site.settings).find(asked.node, asked.options, reader)
    hits = [
        (hit.path or hit.name, hit.content_hash, hit.page) for hit in found.pages(_MOST_PAGES + 1) if hit.page
    ]
    return _pdf(site, _chosen(site, caller, [hit[1:] for hit in sorted(hits)]), asked.text)


def _chosen(site: Site, caller: Caller, picks: list[Pick]) -> list[Chosen]:
    """Leave out what the caller may not see, as if it did not exist."""
    chosen = []
    for key, own in groupby(picks, itemgetter(0)):
        if caller.may(READ, key) and (document := visible_document(site, caller.entitlement, key)):
            name, count = document.name_for_all(document.sources()), page_count(document.results())
            chosen += [Chosen(document, name, number) for _, number in own if 1 <= number <= count]
    return chosen


def _pdf(site: Site, chosen: list[Chosen], title: str) -> Response:
    if not chosen:
        raise HTTPException(404, "There are no such pages.")
    if len(chosen) > _MOST_PAGES:
        raise UsageError(
            f"That is over {_MOST_PAGES} pages. Narrow the search, or use `pdf-assets export pages`."
        )
    try:
        data = site.workers.call(pictures.bind, chosen, title)
    except WorkerLostError as lost:
        raise DocumentError(f"These pages could not be copied ({lost}).") from None
    return Response(data, headers=as_attachment("pages.pdf"), media_type="application/pdf")
