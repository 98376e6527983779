"""Search, as a page and as JSON; and the page of failures."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse

from pdf_assets.catalog.coverage import Scope
from pdf_assets.catalog.input_status import InputStatus
from pdf_assets.catalog.publish import open_catalog
from pdf_assets.core.errors import UsageError
from pdf_assets.pipeline.plan import full_plan
from pdf_assets.search.finder import Found, Hit
from pdf_assets.search.opening import open_finder, search_coverage
from pdf_assets.search.readings import spell_out
from pdf_assets.search.request import Options
from pdf_assets.search.syntax import Node, QueryError, parse
from pdf_assets.web.access import TheReader
from pdf_assets.web.site import TheSite, page
from pdf_assets.web.timeline import bars

router = APIRouter()

_HITS_A_PAGE, _FAILURES_A_PAGE = 20, 200
Offset = Annotated[int, Query(ge=0, le=1_000_000)]


@dataclass
class Search:
    """The parameters of a search. A form sends '' for a field that was left empty."""

    q: str = ""
    query: str = ""  # Apario's other name for `q`.
    by_document: bool = False
    fuzzy: bool = False
    sounds_like: bool = False
    collection: str = ""
    since: str = ""
    until: str = ""
    language: str = ""
    mention: str = ""
    current: bool = False

    @property
    def text(self) -> str:
        return self.q or self.query

    @property
    def node(self) -> Node | None:
        return parse(self.text) if self.text.strip() else None

    @property
    def options(self) -> Options:
        return Options(
            **{
                field.name: getattr(self, field.name)
                for field in fields(Options)
                if hasattr(self, field.name)
            }
        )

    @property
    def is_empty(self) -> bool:
        return not (self.node or list(self.options.filters()))

    def results(self, found: Found, limit: int, offset: int) -> list[tuple[Hit, list[int] | None]]:
        return (
            [*found.documents(limit, offset)]
            if self.by_document
            else [(hit, None) for hit in found.pages(limit, offset)]
        )


TheSearch = Annotated[Search, Depends()]


@router.get("/search")
def search(
    site: TheSite,
    reader: TheReader,
    asked: TheSearch,
    limit: Annotated[int, Query(ge=1, le=1000)] = _HITS_A_PAGE,
    offset: Offset = 0,
) -> Response:
    """The best pages or documents. `total` counts the pages that match, and `not_searched` what is unread."""
    try:
        if asked.is_empty:
            raise UsageError("Missing query")
    except QueryError as error:
        return JSONResponse({"error": error.problem, "position": error.position}, 400)
    finder, node = open_finder(site.settings), asked.node
    found = finder.find(node, asked.options, reader)
    hits = [
        vars(hit) | ({} if pages is None else {"pages": pages})
        for hit, pages in asked.results(found, limit, offset)
    ]
    others = finder.other_readings(asked.text, node, found, reader)
    return JSONResponse(
        {
            "total": found.total,
            "hits": hits,
            "timeline": found.timeline(),
            "read_as": node and spell_out(node),
            "other_readings": [other._asdict() for other in others],
            "not_searched": vars(search_coverage(site.settings, asked.options, reader)),
        }
    )


@router.get("/", include_in_schema=False)
def search_page(
    request: Request, site: TheSite, reader: TheReader, asked: TheSearch, offset: Offset = 0
) -> Response:
    if request.headers.get("Accept", "").startswith("application/json"):
        return JSONResponse({"id": "pdf-assets", "about": "Upload files to /spool. See /openapi.json."})
    finder = open_finder(site.settings)
    form: dict[str, Any] = {
        "collections": sorted(finder.values("collection", reader)),
        "languages": finder.values("language", reader),
    }
    try:
        if asked.is_empty:
            return page(request, "welcome.html", page_count=finder.page_count(reader), **form)
        found = finder.find(node := asked.node, asked.options, reader)
    except UsageError as error:
        return page(request, "results.html", 400, error=error, **form)
    results = asked.results(found, _HITS_A_PAGE + 1, offset)
    return page(
        request,
        "results.html",
        results=results[:_HITS_A_PAGE],
        total=found.total,
        read_as=node and spell_out(node),
        other_readings=finder.other_readings(asked.text, node, found, reader),
        coverage=search_coverage(site.settings, asked.options, reader),
        bars=bars(found.timeline()),
        earlier=max(0, offset - _HITS_A_PAGE) if offset else None,
        later=offset + _HITS_A_PAGE if results[_HITS_A_PAGE:] else None,
        **form,
    )


@router.get("/failures", include_in_schema=False)
def failures_page(
    request: Request, site: TheSite, reader: TheReader, collection: str = "", offset: Offset = 0
) -> Response:
    with open_catalog(site.settings) as catalog:
        scope = Scope(collection or None, entitlement=reader)
        failures = InputStatus(catalog, list(full_plan(site.settings).selected), scope).failures()
    end = offset + _FAILURES_A_PAGE
    return page(
        request,
        "failures.html",
        failures=failures[offset:end],
        total=len(failures),
        earlier=max(0, offset - _FAILURES_A_PAGE) if offset else None,
        later=end if failures[end:] else None,
    )
