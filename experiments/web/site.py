"""What every page is given, and how it answers."""

import json
import shlex
import subprocess
import sys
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
from tetrisai.errors import InputError, shorten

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
    # A browser's Back would otherwise show what it had stored, without asking.
    fresh = {"Cache-Control": "no-store"}
    return HTMLResponse(html.encode(errors="backslashreplace"), status, fresh)


def as_command(*words: object) -> str:
    """One to suggest, for this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["tetrisai", *map(str, words)])


async def read_form(request: Request, form: type[Form]) -> Form:
    """What a page's script has sent."""
    try:
        return form.parse(json.loads(await request.body()))
    except InputError as error:
        field = next((part for part in reversed(error.key) if isinstance(part, str)), None)
        raise InputError(f"{shorten(field)}: {error}" if field else str(error)) from None
    except (ValueError, RecursionError):
        raise InputError("the request is not valid JSON") from None
