"""One run: its report, with a table of candidates that the reader can work with."""

from functools import lru_cache

from starlette.requests import Request
from starlette.responses import Response

from experiments.report.page import contents_of
from experiments.terminal import describe_progress
from experiments.web.runs.candidates import pair_of, table_of
from experiments.web.runs.opening import blaming, open_run
from experiments.web.shelf import ANALYSED_GAMES
from experiments.web.site import page, site_of
from tetrisai.runs import INDEX

# A run with more is first sent with its opening figures alone. The page then asks for the whole.
_MANY_BLOCKS = 50_000

_contents = lru_cache(maxsize=1)(contents_of)


def show(request: Request) -> Response:
    query = request.query_params
    folder = site_of(request).shelf.folder.run(query.get("run", ""))
    with blaming(folder.name):
        run = open_run(folder)
        game = run.manifest.game.get("game")
        is_large = run.progress.work_done > _MANY_BLOCKS * run.manifest.block_size
        brief = is_large and "whole" not in query
        return page(
            "one_run.html",
            **_contents(run, brief=brief),
            brief=brief,
            folder=folder.name,
            query=query,
            analysed_game=game if game in ANALYSED_GAMES else None,
            has_players=(folder.path / INDEX).exists(),  # the first release kept only its best
            progress_line=describe_progress(run.progress),
            table=table_of(run, query.get("filter", ""), query.get("sort", ""), query.get("page")),
            pair=pair_of(run, query.get("a"), query.get("b")),
        )
