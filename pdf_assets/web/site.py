"""What all routes share: the store, the workers, and the templates."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import urlencode

import jinja2
from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse

from pdf_assets.core.settings import MEGABYTE, Settings
from pdf_assets.fulltext.extractions import Extractions
from pdf_assets.intake.spool import Spool
from pdf_assets.intake.uploads import Uploads
from pdf_assets.orchestration.pending_work import FULLTEXT, SERVICES, SPOOL, PendingWork
from pdf_assets.search.marking import pieces
from pdf_assets.store.store import Store
from pdf_assets.web.job_runner import JobRunner
from pdf_assets.workers.pool import WorkerPool

_PICTURE_SECONDS = 30
_SMALL_BYTES = 1 << 16

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["thousands"] = "{:,}".format


class Site:
    """The server's shared state.

    With `starts_runs` off, what is taken in waits for the sensors of a Dagster daemon.
    """

    def __init__(self, settings: Settings, *, starts_runs: bool) -> None:
        self.settings, self._starts_runs = settings, starts_runs
        deadline = min(settings.max_page_seconds, _PICTURE_SECONDS)
        self.workers = WorkerPool(settings.workers, deadline, settings.max_worker_mb * MEGABYTE)
        self.store, self.extractions = Store(settings), Extractions(settings)
        kinds: list[PendingWork[Any]] = [SPOOL, FULLTEXT, SERVICES]
        self.runners = {work: JobRunner(settings, work) for work in kinds}
        self.downloads, self.is_stopping = ThreadPoolExecutor(settings.downloads_per_host), threading.Event()

    @cached_property
    def uploads(self) -> Uploads:
        uploads = Uploads(self.settings).prepare()
        Spool(self.settings)  # Refuses a folder that must not be emptied.
        return uploads

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(self.workers)
            stack.callback(self.downloads.shutdown, cancel_futures=True)
            stack.callback(self.is_stopping.set)
            for runner in self.runners.values() if self._starts_runs else ():
                stack.enter_context(runner)
            yield


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


async def small_body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _SMALL_BYTES:
            raise HTTPException(413, "The body is too large.")
    return body


def page(request: Request, template: str, status: int = 200, **values: object) -> HTMLResponse:
    def link(path: str, **changes: object) -> str:
        """Make a link to `path` with the same search, from its first results."""
        asked: Mapping[str, object] = {**request.query_params, "offset": None, **changes}
        query = urlencode({name: value for name, value in asked.items() if value})
        return f"{path}?{query}" if query else path

    shared = {"asked": request.query_params, "path": request.url.path, "link": link, "pieces": pieces}
    shared["has_sign_in"] = bool(request.app.state.site.settings.jwt_secret)
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | values), status)
