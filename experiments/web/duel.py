"""Connect Four and YWF. The saved game is all the state there is, so a reload loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from experiments.core.files import short_hash
from experiments.core.sections import Section, choice
from experiments.duels import saves
from experiments.duels.games import GAMES, BoardGame, find_game
from experiments.duels.history import HUMAN, LONGEST_NAME, Duel, Seat, read_name, result, usual_name
from experiments.duels.players import DEFAULT_LEVEL, level, load_computer
from experiments.web.site import Site, page, read_form, site_of
from experiments.web.thinking import think
from tetrisai.errors import InputError, shorten

# What the page may ask for, besides the actions of the game itself.
_GO_ON, _HINT, _UNDO, _REMATCH = "go on", "hint", "undo", "rematch"


class _Entrant(Section):
    name: str = ""
    level: str = HUMAN
    run: str | None = None  # whose best player it is, in place of a level


class _NewGame(Section):
    game: str
    players: list[_Entrant] = Field(min_length=2, max_length=2)
    first: Annotated[str, choice("1", "2", "random")] = "1"


class _Action(Section):
    action: str
    seen: str  # the stamp of the game that the page was showing


class _Square(NamedTuple):
    cell: str
    action: str  # what a click on it does; empty if nothing
    is_legal: bool
    is_last: bool
    is_hint: bool


def show(request: Request) -> Response:
    site, duel, notice = site_of(request), None, ""
    try:
        duel = saves.load(site.save) if site.save.exists() else None
    except InputError as error:
        notice = f"The saved game is damaged: {error}. A new game will set it aside."
    return _page(site, duel, notice)


async def begin(request: Request) -> Response:
    site, form = site_of(request), await read_form(request, _NewGame)
    game = find_game(form.game)
    seats = [_seat(site, game, each, number) for number, each in enumerate(form.players, 1)]
    starter = Random().randrange(2) if form.first == "random" else int(form.first) - 1
    duel = Duel(game, (seats[starter], seats[1 - starter]))
    with saves.reserved(site.save):
        kept = _set_aside(site.save)
        saves.save(duel, site.save)
    return _page(site, duel, f"The earlier game is kept as {kept}." if kept else "")


async def act(request: Request) -> Response:
    site, form = site_of(request), await read_form(request, _Action)
    with _saved_game(site.save, form.seen) as duel:
        mover = duel.seats[duel.side]
    if form.action in (_GO_ON, _HINT) and duel.over:
        raise InputError("the game is over")

    notice = ""
    if form.action == _HINT:
        hint = await think(site.patience, level(duel.game, "hard").choose, duel.position, Random())
        return _page(site, duel, hint=hint)
    if form.action == _UNDO:
        duel.undo()
    elif form.action == _REMATCH and duel.over:
        duel = duel.rematch()
    elif form.action == _GO_ON and duel.must_pass:
        duel.act("pass")
        notice = f"{mover.name} had no move, and passed."
    elif form.action == _GO_ON and mover.computer:
        duel.make(await think(site.patience, mover.computer.choose, duel.position, Random()))
    elif mover.computer:
        raise InputError(f"it is the turn of {mover.name}")
    else:
        duel.act(form.action)
    with _saved_game(site.save, form.seen):  # another window may have moved in the meantime
        saves.save(duel, site.save)
    return _page(site, duel, notice)


@contextmanager
def _saved_game(path: Path, seen: str) -> Iterator[Duel]:
    with saves.reserved(path):
        if _stamp(duel := saves.load(path)) != seen:
            raise InputError("the game has moved on in another window")
        yield duel


def _stamp(duel: Duel) -> str:
    seats = [(seat.name, seat.level, seat.points) for seat in duel.seats]
    return short_hash(duel.game.name, seats, [turn.action for turn in duel.turns])


def _seat(site: Site, game: BoardGame[Any], entrant: _Entrant, number: int) -> Seat:
    label, computer = entrant.level, None
    if entrant.run is not None:
        path = site.shelf.saved(entrant.run).path
        label, computer = f"best of {shorten(entrant.run)}", load_computer(game, str(path))
    elif label != HUMAN:
        computer = level(game, label)
    return Seat(read_name(entrant.name or usual_name(number, computer)), label, computer)


def _set_aside(path: Path) -> Path | None:
    """Keep what a new game would overwrite, unless it is over or has not begun."""
    if not path.exists():
        return None
    with suppress(InputError):
        duel = saves.load(path)
        return saves.set_aside(path, "unfinished") if duel.turns and not duel.over else None
    return saves.set_aside(path, "damaged")


def _page(site: Site, duel: Duel | None, notice: str = "", hint: int = 0) -> Response:
    values = {
        "games": GAMES,
        "tuned": site.shelf.runs_by_game(),
        "usual_level": DEFAULT_LEVEL,
        "longest_name": LONGEST_NAME,
        "notice": notice,
        "duel": duel,
    }
    if duel:
        is_waiting = not duel.over and bool(duel.must_pass or duel.seats[duel.side].computer)
        values |= {
            "stamp": _stamp(duel),
            "is_waiting": is_waiting,
            "squares": _squares(
                duel, 0 if duel.over or is_waiting else duel.position.moves(), hint
            ),
            "hint": hint and duel.game.write_move(duel.position, hint),
            "result": result(duel) if duel.over else "",
        }
    return page("play.html", 200, **values)


def _squares(duel: Duel, legal: int, hint: int) -> list[list[_Square]]:
    game, position = duel.game, duel.position
    last = next((turn.move for turn in reversed(duel.turns) if turn.move), 0)

    def square(bit: int) -> _Square:
        move = game.move_at(position, bit) & legal
        action = game.write_move(position, move) if move else ""
        cell = game.cell(position, duel.side, bit)
        return _Square(cell, action, bit == move, bit == last, bit == hint)

    return [list(map(square, row)) for row in game.squares]
