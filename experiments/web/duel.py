"""Connect Four and YWF. The saved game is all the state there is, so a reload loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Annotated

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from experiments.core.sections import Section, choice
from experiments.duels import history, saves
from experiments.duels.games import GAMES, find_game
from experiments.duels.history import FIRST_MOVERS, HUMAN, REMATCH, UNDO, Duel, seated
from experiments.duels.players import DEFAULT_LEVEL, level
from experiments.web.site import Site, page, read_form, site_of
from experiments.web.thinking import think
from tetrisai.errors import InputError, match_name, shorten

# What the page may ask for, besides what a `Duel` obeys.
_GO_ON, _HINT = "go on", "hint"


class _Entrant(Section):
    name: str = ""
    level: str = HUMAN
    run: str | None = None  # whose best player it is, in place of a level


class _NewGame(Section):
    game: str
    players: list[_Entrant] = Field(min_length=2, max_length=2)
    first: Annotated[str, choice(*FIRST_MOVERS)] = "1"


class _Action(Section):
    action: str
    seen: str  # the stamp of the game that the page was showing


def show(request: Request) -> Response:
    site = site_of(request)
    return _page(site, *saves.look(site.save))


async def begin(request: Request) -> Response:
    site, form = site_of(request), await read_form(request, _NewGame)
    game, seats = find_game(form.game), []
    for number, each in enumerate(form.players, 1):
        if each.run is None:  # never a file, which a page may not name
            seat = seated(game, number, match_name(each.level, (HUMAN, *game.levels), "level"))
        else:
            seat = seated(game, number, str(site.shelf.saved(each.run).path))
            seat = seat._replace(level=f"best of {shorten(each.run)}")
        seats.append(seat.named(each.name or seat.name))
    duel = Duel(game, seats, Random().choice(FIRST_MOVERS[form.first]))
    with saves.reserved(site.save):
        return _page(site, duel, saves.begin(duel, site.save))


async def act(request: Request) -> Response:
    site, form = site_of(request), await read_form(request, _Action)
    with _saved_game(site.save, form.seen) as duel:
        computer, notice = duel.mover.computer, ""
    if form.action in (UNDO, REMATCH) or duel.over:
        notice = duel.obey(form.action)
    elif form.action == _HINT:
        hint = await think(site.patience, level(duel.game, "hard").choose, duel.position, Random())
        return _page(site, duel, hint=duel.game.write_move(duel.position, hint))
    elif form.action == _GO_ON and duel.must_pass:
        notice = duel.obey("pass")
    elif form.action == _GO_ON and computer:
        duel.make(await think(site.patience, computer.choose, duel.position, Random()))
    elif computer:
        raise InputError(f"it is the turn of {duel.mover.name}")
    else:
        duel.act(form.action)
    with _saved_game(site.save, form.seen):  # another window may have moved in the meantime
        saves.save(duel, site.save)
    return _page(site, duel, notice)


@contextmanager
def _saved_game(path: Path, seen: str) -> Iterator[Duel]:
    with saves.reserved(path):
        if (duel := saves.load(path)).stamp != seen:
            raise InputError("the game has moved on in another window")
        yield duel


def _page(site: Site, duel: Duel | None, notice: str = "", hint: str = "") -> Response:
    choices = {"games": GAMES, "tuned": site.shelf.runs_by_game(), "usual_level": DEFAULT_LEVEL}
    return page("play.html", 200, duel=duel, notice=notice, hint=hint, history=history, **choices)
