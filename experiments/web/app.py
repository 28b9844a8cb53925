"""The site's routes, and what becomes of an error."""

import mimetypes

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from experiments.web import duel, runs
from experiments.web.analyser import routes as analyser
from experiments.web.guard import guarded
from experiments.web.site import Site, page
from tetrisai.errors import InputError
from tetrisai.inputs import printable_lines

_LARGEST_REQUEST = 2**20  # bytes


def make_app(site: Site, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have been told otherwise
    files = [("experiments.web", "static"), ("experiments.report", "templates")]
    routes = [
        Route("/", runs.show_all),
        Route("/run", runs.show_one),
        Route("/compare", runs.show_several),
        Route("/analyser", analyser.show),
        Route("/api/candidates", analyser.list_candidates),
        Route("/api/analyser/{question}", analyser.answer, methods=["POST"]),
        Route("/play", duel.show),
        Route("/api/play/new", duel.begin, methods=["POST"]),
        Route("/api/play/player", duel.change_player, methods=["POST"]),
        Route("/api/play", duel.act, methods=["POST"]),
        Mount("/plotly", StaticFiles(packages=[("plotly", "package_data")])),
        Mount("/static", StaticFiles(packages=[*files])),
    ]
    errors = dict.fromkeys((InputError, OSError, HTTPException, Exception), _explain)
    app = Starlette(routes=routes, exception_handlers=errors, max_body_size=_LARGEST_REQUEST)
    app.state.site = site
    return guarded(app, token)


def _explain(request: Request, error: Exception) -> Response:
    """An error that nobody foresaw also goes to the terminal, with its traceback."""
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif not isinstance(error, InputError | OSError):
        status, message = 500, f"this went wrong unexpectedly: {type(error).__name__}: {error}"
    message = printable_lines(message)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"message": message}, status)
    return page("fault.html", status, message=message)
