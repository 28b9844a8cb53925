"""What every page is given, and how it answers."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from experiments.core.sections import Section
from experiments.report.markup import ENVIRONMENT
from experiments.web.shelf import Shelf
from tetrisai.errors import InputError
from tetrisai.inputs.documents import located

Form = TypeVar("Form", bound=Section)

# The report's, which escape everything, with ours before them.
_LOADERS = [jinja2.PackageLoader(f"experiments.{room}") for room in ("web", "report")]
_TEMPLATES = ENVIRONMENT.overlay(loader=jinja2.ChoiceLoader(_LOADERS))
# A folder's name need not be valid Unicode.
_TEMPLATES.filters["query"] = partial(urlencode, errors="replace")


@dataclass(frozen=True)
class Site:
    shelf: Shelf
    save: Path  # of the duel
    patience: float  # the seconds that a player may think


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    html = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(html.encode(errors="backslashreplace"), status)


async def read_form(request: Request, form: type[Form]) -> Form:
    """What a page's script has sent."""
    try:
        return form.parse(json.loads(await request.body()))
    except InputError as error:
        raise located(error, "") from None
    except (ValueError, RecursionError):
        raise InputError("the request is not valid JSON") from None
