"""Keeps others out. Any user of the machine, and any page in a browser, can reach a local port."""

import re
from secrets import compare_digest
from string import punctuation
from urllib.parse import quote

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

# Another name for this address is a site that has rebound its DNS. Another port is an SSH tunnel.
_OUR_HOSTS = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    # Plotly writes styles into the page, and saves a picture through an image.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    """`app`, for those who bring `token` in the address, or the cookie that they got for it."""

    async def guard(request: Request, answer: RequestResponseEndpoint) -> Response:
        refusal = _refusal(request, token)
        response = PlainTextResponse(refusal, 403) if refusal else await answer(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-cache")
        if not refusal and _is(token, request.query_params.get("token")):
            response.set_cookie(_cookie(request), token, httponly=True, samesite="strict")
            # The token leaves the address bar. After a redirect the browser would still take the
            # visit for another site's, and hold the cookie back.
            address = str(request.url.remove_query_params("token"))
            response.headers["Refresh"] = f"0; url={quote(address, punctuation)}"
        return response

    return BaseHTTPMiddleware(app, guard)


def _refusal(request: Request, token: str) -> str | None:
    headers = request.headers
    if not _OUR_HOSTS.fullmatch(host := headers.get("host", "")):
        return "The workbench answers only as localhost or 127.0.0.1."
    if _is(token, request.query_params.get("token")):
        return None
    is_ours = headers.get("origin") in (None, f"http://{host}")
    # "none" is the user's own doing: a bookmark, or the address bar.
    if not is_ours or headers.get("sec-fetch-site") not in (None, "same-origin", "none"):
        return (
            "The workbench refuses requests from other sites. "
            "If you followed a link, paste it into the address bar instead."
        )
    if not _is(token, request.cookies.get(_cookie(request))):
        return "Open the address that `tetrisai serve` printed, with its token."
    return None


def _cookie(request: Request) -> str:
    """A host's ports share their cookies. This port is the browser's, which a tunnel changes."""
    return f"tetrisai-{request.headers['host'].rpartition(':')[2].strip(']')}"


def _is(token: str, given: str | None) -> bool:
    return compare_digest(token.encode(), (given or "").encode())
