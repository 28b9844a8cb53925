"""The analyser's page, and the way from its questions to a worker and back."""

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from experiments.store.outputs import read_table
from experiments.web.analyser.answers import ANSWERS
from experiments.web.analyser.position import Question
from experiments.web.runs import blaming
from experiments.web.shelf import ANALYSED_GAMES
from experiments.web.site import page, read_form, site_of
from experiments.web.thinking import think
from tetrisai.board import HEIGHTS, WIDTHS
from tetrisai.errors import match_name
from tetrisai.guideline.picture import SHOWN_ROWS
from tetrisai.guideline.rules import PIECES, cells_at
from tetrisai.pieces import COLOURS
from tetrisai.rules import RULE_SETS

_MOST_CANDIDATES = 500  # in a menu. A run's page leads to any.


def show(request: Request) -> Response:
    shelf = site_of(request).shelf
    runs = shelf.runs_by_game()
    players = {
        game: {"names": shelf.names(game), "runs": runs.get(game, [])} for game in ANALYSED_GAMES
    }
    return page(
        "analyser.html",
        settings={"players": players, "colours": COLOURS, "modern_height": SHOWN_ROWS},
        shapes={piece: cells_at(piece, 0) for piece in PIECES},
        rule_sets=RULE_SETS,
        widths=WIDTHS,
        heights=HEIGHTS,
    )


def list_candidates(request: Request) -> Response:
    run = site_of(request).shelf.folder.run(request.query_params.get("run", ""))
    with blaming(run.name):
        best = read_table(run.path, "candidates", finished=False).head(_MOST_CANDIDATES)
        return JSONResponse({"names": [] if best.empty else list(best["name"])})


async def answer(request: Request) -> Response:
    site, question = site_of(request), await read_form(request, Question)
    task = ANSWERS[match_name(request.path_params["question"], ANSWERS, "question")]
    found = await think(site.patience, task, site.shelf, question)
    return Response(to_json(found, inf_nan_mode="null"), media_type="application/json")
