"""Keeps other sites out. Any page in the user's browser can send requests to a local port."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Another name for this address is a site that has rebound its DNS. Another port is an SSH tunnel.
_OUR_HOSTS = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    # Plotly writes styles into the page, and saves a picture through an image.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        answer = PlainTextResponse(refusal, 403) if refusal else app
        await answer(scope, receive, send_with_headers)

    return guard


def _refusal(headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not _OUR_HOSTS.fullmatch(host):
        return "The workbench answers only as localhost or 127.0.0.1."
    is_ours = headers.get("origin") in (None, f"http://{host}")
    # "none" is the user's own doing: a bookmark, or the address bar.
    if not is_ours or headers.get("sec-fetch-site") not in (None, "same-origin", "none"):
        return (
            "The workbench refuses requests from other sites. "
            "If you followed a link, paste it into the address bar instead."
        )
    return None
