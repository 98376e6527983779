"""Put the application together, and decide how errors and every response look."""

import ipaddress
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pdf_assets.catalog.publish import publish_catalog
from pdf_assets.catalog.replica import pull
from pdf_assets.core.errors import DocumentError, RunError, UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.web import access, browsing, comparing, files, fulltext, picks, reading, searching, uploads
from pdf_assets.web.site import Site, address_of, page, prefix_of

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # A link to a source must not tell it what was searched for.
    "X-Content-Type-Options": "nosniff",
}
_STATUSES = {UsageError: 400, DocumentError: 422, RunError: 503, ClientDisconnect: 400}


def create_app(settings: Settings, host: str = "127.0.0.1", *, starts_runs: bool = True) -> FastAPI:
    if not (settings.jwt_secret or _is_loopback(host)):
        raise UsageError(f"On {host}, anyone could read and upload. Set PDF_ASSETS_JWT_SECRET first.")
    if not (pull(settings) and settings.catalog_path.exists()):
        publish_catalog(settings, ())
    site = Site(settings, starts_runs=starts_runs)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with site.running():
            yield

    # Without `openapi_url` there are no pages of documentation, which load scripts from another host.
    app = FastAPI(
        title="pdf-assets",
        lifespan=lifespan,
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    for module in (uploads, searching, browsing, reading, comparing, picks, files, fulltext, access):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in (*_STATUSES, HTTPException):
        app.add_exception_handler(kind, _explain)
    app.exception_handler(RequestValidationError)(_explain_parameters)
    app.add_middleware(_SafeHeaders, is_private=bool(settings.jwt_secret))
    if not settings.jwt_secret:
        # Otherwise any web page could read the archive, by pointing a name of its own at this address.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", "[::1]", host])
    return app


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


async def _explain_parameters(request: Request, error: RequestValidationError) -> Response:
    if "text/html" not in request.headers.get("Accept", ""):
        return await request_validation_exception_handler(request, error)
    faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
    return page(request, "error.html", 422, message="\n".join(faults))


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    else:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        message, headers = str(error), None
    # Each system's clients know errors in its own form.
    first_segment = request.scope["path"].split("/")[1]
    if first_segment == "spool":
        return PlainTextResponse(message, status, headers)
    if "text/html" in request.headers.get("Accept", ""):
        if isinstance(error, access.SignInError):
            wanted = address_of(request) if request.method == "GET" else ""
            return page(request, "sign_in.html", status, message=error.advice, next=wanted)
        return page(request, "error.html", status, message=message)
    return JSONResponse(
        {"reason" if first_segment in ("arxiv", "submission", "documents") else "error": message},
        status,
        headers,
    )


class _SafeHeaders:
    """Adds the security headers, and a proxy's prefix to a redirect.

    With `is_private`, no answer may be kept: a browser would show it again after signing out.
    """

    def __init__(self, app: ASGIApp, is_private: bool) -> None:
        self._app, self._is_private = app, is_private

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_secret = self._is_private and not scope.get("path", "").startswith("/static/")
        headers = _HEADERS | {"Cache-Control": "no-store"} if is_secret else _HEADERS

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                (sent := MutableHeaders(scope=message)).update(headers)
                if sent.get("Location", "").startswith("/"):
                    sent["Location"] = prefix_of(Request(scope)) + sent["Location"]
            await send(message)

        await self._app(scope, receive, send_with_headers)
