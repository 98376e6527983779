"""Who is calling, what they may see, and how a browser signs in."""

import re
from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security import APIKeyHeader

from pdf_assets.core.entitlement import Entitlement
from pdf_assets.store.document import DocumentFolder
from pdf_assets.store.store import is_content_hash
from pdf_assets.web.site import Site, TheSite, small_body
from pdf_assets.web.tokens import CREATE, READ, Caller, TokenError, read_token

router = APIRouter(include_in_schema=False)

_COOKIE = "pdf_assets_token"
_ON_THIS_MACHINE = Caller(frozenset({READ, CREATE}))  # Without a secret. No one is then an owner.
_header = APIKeyHeader(name="Authorization", description="A JWT, with or without `Bearer`.", auto_error=False)


async def _caller(request: Request, site: TheSite, header: Annotated[str | None, Depends(_header)]) -> Caller:
    _refuse_other_sites(request)
    if not site.settings.jwt_secret:
        return _ON_THIS_MACHINE
    return _verified(site, header or request.cookies.get(_COOKIE, ""))


TheCaller = Annotated[Caller, Depends(_caller)]


def require(caller: Caller, scope: str, resource: str = "*") -> None:
    if not caller.may(scope, resource):
        raise HTTPException(403, "Access denied")


async def _reader(caller: TheCaller) -> Entitlement:
    require(caller, READ)
    return caller.entitlement


TheReader = Annotated[Entitlement, Depends(_reader)]


def visible_document(site: Site, entitlement: Entitlement, content_hash: str) -> DocumentFolder | None:
    """Give the document, or None alike for one that we do not hold and one that is someone else's."""
    if not (is_content_hash(content_hash) and (document := site.store.document(content_hash)).is_archived):
        return None
    labels = (label for source in document.sources() for label in source.audience)
    return document if entitlement.allows(labels) else None


def _the_document(content_hash: str, site: TheSite, caller: TheCaller) -> DocumentFolder:
    require(caller, READ, content_hash)
    if document := visible_document(site, caller.entitlement, content_hash):
        return document
    raise HTTPException(404, "There is no such document.")


TheDocument = Annotated[DocumentFolder, Depends(_the_document)]


@router.get("/openapi.json")
def openapi(request: Request, caller: TheCaller) -> Response:
    """Describe the routes, which FastAPI's own route would do for anyone."""
    if not caller.may(CREATE):
        require(caller, READ)
    return JSONResponse(request.app.openapi())


@router.post("/sign-in")
def sign_in(request: Request, site: TheSite, body: Annotated[bytes, Depends(small_body)]) -> Response:
    """Keep the token in a cookie. An empty token signs out."""
    _refuse_other_sites(request)
    response = RedirectResponse("/", 303)
    if token := parse_qs(body.decode(errors="replace")).get("token", [""])[0].strip():
        is_secure = request.url.scheme == "https"
        response.set_cookie(_COOKIE, _verified(site, token).token, secure=is_secure, httponly=True)
    else:
        response.delete_cookie(_COOKIE)
        response.headers["Clear-Site-Data"] = '"cache"'
    return response


def _verified(site: Site, header: str) -> Caller:
    try:
        if not (header and site.settings.jwt_secret):
            raise TokenError("Not a valid session")
        return read_token(re.sub(r"(?i)^bearer +", "", header), site.settings.jwt_secret.get_secret_value())
    except TokenError as error:
        raise HTTPException(401, str(error), {"WWW-Authenticate": "Bearer"}) from None


def _refuse_other_sites(request: Request) -> None:
    """Refuse a cross-site POST.

    A page of another site can make a browser post here, with this machine's or the cookie's rights.
    """
    origin = request.headers.get("Origin")
    if (
        request.method not in ("GET", "HEAD")
        and origin
        and origin.partition("://")[2] != request.headers.get("Host")
    ):
        raise HTTPException(403, "Access denied")
