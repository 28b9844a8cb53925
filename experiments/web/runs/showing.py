"""One run: its report, with a table of candidates that the reader can work with."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from starlette.requests import Request
from starlette.responses import Response

from experiments.presentation.view import View
from experiments.report.page import contents_of
from experiments.results import Results
from experiments.store.manifest import read_manifest
from experiments.store.outputs import current_status
from experiments.web.folder import RunFolder
from experiments.web.runs.candidates import excerpt_of, pair_of
from experiments.web.shelf import ANALYSED_GAMES
from experiments.web.site import page, site_of
from tetrisai.errors import InputError
from tetrisai.runs import INDEX

# A run with more is first sent with its opening figures alone. The page then asks for the whole.
_MANY_BLOCKS = 50_000

_contents = lru_cache(maxsize=1)(contents_of)


def show(request: Request) -> Response:
    query = request.query_params
    folder = site_of(request).shelf.folder.run(query.get("run", ""))
    with blaming(folder.name):
        view = open_run(folder)
        game, manifest = view.run.manifest.game.get("game"), view.run.manifest
        is_large = view.run.progress.work_done > _MANY_BLOCKS * manifest.block_size
        brief = is_large and "whole" not in query
        return page(
            "one_run.html",
            **_contents(view, brief=brief),
            **excerpt_of(view, query),
            brief=brief,
            folder=folder.name,
            query=query,
            analysed_game=game if game in ANALYSED_GAMES else None,
            has_players=(folder.path / INDEX).exists(),  # the first release kept only its best
            pair=pair_of(view, query.get("a"), query.get("b")),
        )


def open_run(folder: RunFolder) -> View:
    """A run is loaded once for each state of its folder. One that is killed changes no file."""
    return _load(folder, current_status(folder.path).state)


@contextmanager
def blaming(*names: str) -> Iterator[None]:
    """For files that can be read, but do not fit each other."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{' or '.join(names)} is damaged ({type(error).__name__}: {error}). "
            "Run its experiment again to rebuild it from its blocks."
        ) from None


@lru_cache(maxsize=2)  # a large run takes most of a gigabyte
def _load(folder: RunFolder, state: str) -> View:
    path = folder.path
    return View.of(Results(path, read_manifest(path), current_status(path), lazy=True))
