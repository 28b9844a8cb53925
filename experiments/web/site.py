"""What every page is given, and how it answers."""

import json
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from experiments.core.sections import Section
from experiments.report import markup
from experiments.report.style import DARK
from experiments.web.shelf import Shelf
from tetrisai.errors import InputError
from tetrisai.inputs.documents import located

Form = TypeVar("Form", bound=Section)


@dataclass(frozen=True)
class Site:
    shelf: Shelf
    save: Path  # of the duel
    patience: float  # the seconds that a player may think


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    html = _environment().get_template(template).render({"dark": DARK, **values})
    return HTMLResponse(html.encode(errors="backslashreplace"), status)


async def read_form(request: Request, form: type[Form]) -> Form:
    """What a page's script has sent."""
    try:
        return form.parse(json.loads(await request.body()))
    except InputError as error:
        raise located(error, "") from None
    except (ValueError, RecursionError):
        raise InputError("the request is not valid JSON") from None


@cache
def _environment() -> jinja2.Environment:
    """The report's, which escapes everything, with our templates before its own."""
    report = markup.environment()
    loaders = [jinja2.PackageLoader(f"experiments.{room}") for room in ("web", "report")]
    environment = report.overlay(loader=jinja2.ChoiceLoader(loaders))
    # A folder's name need not be valid Unicode.
    environment.filters = report.filters | {"query": partial(urlencode, errors="replace")}
    return environment
