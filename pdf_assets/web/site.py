"""What all routes share: the store, the workers, and the templates."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated
from urllib.parse import urlencode

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from pdf_assets.search.marking import pieces
from pdf_assets.settings import MEGABYTE, Settings
from pdf_assets.store.store import Store
from pdf_assets.workers.pool import WorkerPool

_PICTURE_SECONDS = 30

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["thousands"] = "{:,}".format


class Site:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        deadline = min(settings.max_page_seconds, _PICTURE_SECONDS)
        self.workers = WorkerPool(settings.workers, deadline, settings.max_worker_mb * MEGABYTE)

    @cached_property
    def store(self) -> Store:
        return Store(self.settings)


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


def page(request: Request, template: str, status: int = 200, **values: object) -> HTMLResponse:
    def link(path: str, **changes: object) -> str:
        """To `path` with the same search, from its first results."""
        asked: Mapping[str, object] = {**request.query_params, "offset": None, **changes}
        query = urlencode({name: value for name, value in asked.items() if value})
        return f"{path}?{query}" if query else path

    shared = {"asked": request.query_params, "path": request.url.path, "link": link, "pieces": pieces}
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | values), status)
