"""Connect Four and YWF. The saved game is all the state there is, so a reload loses nothing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Annotated, Any

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from experiments.core.processes import TimedOut
from experiments.core.sections import Integer, Section, choice
from experiments.duels import history, saves
from experiments.duels.games import GAMES, BoardGame, find_game
from experiments.duels.history import (
    FIRST_MOVERS,
    HUMAN,
    REDO,
    REMATCH,
    UNDO,
    USUAL_NAME,
    Duel,
    Seat,
    seated,
)
from experiments.duels.players import DEFAULT_LEVEL, Computer, level
from experiments.web.site import Site, as_command, page, read_form, site_of
from experiments.web.thinking import think
from tetrisai.errors import InputError, match_name, shorten

# What the page may ask for, besides what a `Duel` obeys.
_GO_ON, _HINT = "go on", "hint"
_HASTY_DEPTH = 2
_HASTE = "The search took longer than --patience allows, so this move is from a shallow one."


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


class _Change(Section):
    side: Integer = Field(ge=0, le=1)
    player: _Entrant
    seen: str


def show(request: Request) -> Response:
    site = site_of(request)
    return _page(site, *saves.look(site.save))


async def begin(request: Request) -> Response:
    site, form = site_of(request), await read_form(request, _NewGame)
    game = find_game(form.game)
    seats = [_seat(site, game, number, each) for number, each in enumerate(form.players, 1)]
    duel = Duel(game, seats, Random().choice(FIRST_MOVERS[form.first]))
    with saves.reserved(site.save):
        return _page(site, duel, saves.begin(duel, site.save))


async def change_player(request: Request) -> Response:
    """Another level takes over a seat, with its points and any name that it was given."""
    site, form = site_of(request), await read_form(request, _Change)
    with _saved_game(site.save, form.seen) as duel:
        seats, old = [*duel.seats], duel.seats[form.side]
        usual = USUAL_NAME.fullmatch(old.name)
        new = _seat(site, duel.game, int(usual[1]) if usual else 0, form.player)
        seats[form.side] = new._replace(name=new.name if usual else old.name, points=old.points)
        duel.seats = seats[0], seats[1]
        saves.save(duel, site.save)
    return _page(site, duel)


async def act(request: Request) -> Response:
    site, form = site_of(request), await read_form(request, _Action)
    with _saved_game(site.save, form.seen) as duel:
        computer, notice = duel.mover.computer, ""
    if form.action in (UNDO, REDO, REMATCH) or duel.over:
        notice = duel.obey(form.action)
    elif form.action == _HINT:
        hint, notice = await _choice(site, level(duel.game, "hard"), duel)
        return _page(site, duel, notice, duel.game.write_move(duel.position, hint))
    elif form.action == _GO_ON and duel.must_pass:
        duel.act("pass")
    elif form.action == _GO_ON and computer:
        move, notice = await _choice(site, computer, duel)
        duel.make(move)
    elif computer:
        raise InputError(f"it is the turn of {duel.mover.name}")
    else:
        duel.act(form.action)
    with _saved_game(site.save, form.seen):  # another window may have moved in the meantime
        saves.save(duel, site.save)
    return _page(site, duel, notice)


def _seat(site: Site, game: BoardGame[Any], number: int, entrant: _Entrant) -> Seat:
    if entrant.run is None:  # never a file, which a page may not name
        seat = seated(game, number, match_name(entrant.level, (HUMAN, *game.levels), "level"))
    else:
        seat = seated(game, number, str(site.shelf.saved(entrant.run).path))
        seat = seat._replace(level=f"best of {shorten(entrant.run)}")
    return seat.named(entrant.name or seat.name)


async def _choice(site: Site, computer: Computer, duel: Duel) -> tuple[int, str]:
    """Its move, and what to say of it. A search that is too slow now would be so for good."""
    try:
        return await think(site.patience, computer.choose, duel.position, Random()), ""
    except TimedOut:
        hasty = replace(computer, depth=min(computer.depth, _HASTY_DEPTH))
        return await think(math.inf, hasty.choose, duel.position, Random()), _HASTE


@contextmanager
def _saved_game(path: Path, seen: str) -> Iterator[Duel]:
    with saves.reserved(path):
        if (duel := saves.load(path)).stamp != seen:
            raise InputError("the game has moved on in another window")
        yield duel


def _page(site: Site, duel: Duel | None, notice: str = "", hint: str = "") -> Response:
    choices = {"games": GAMES, "tuned": site.shelf.runs_by_game(), "usual_level": DEFAULT_LEVEL}
    command = as_command("duel", *["--save", site.save] * (site.save != saves.usual_path()))
    shown = {"duel": duel, "notice": notice, "hint": hint, "command": command}
    return page("play.html", 200, history=history, **shown, **choices)
