"""The saved game: both players and the actions, from which loading replays the positions."""

import argparse
import itertools
import json
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_state_path
from pydantic import Field

from experiments.core.files import write_file
from experiments.core.sections import Integer, Number, Section, Text, entry
from experiments.duels.games import BoardGame, find_game
from experiments.duels.history import HUMAN, Duel, Seat
from experiments.duels.players import Changes, level
from tetrisai.errors import InputError, under
from tetrisai.inputs import as_path, read_text
from tetrisai.inputs.documents import located
from tetrisai.usercode.files import Content

FORMAT = 1


class _SavedSeat(Section):
    name: Text
    level: Text
    points: Number = Field(ge=0)
    computer: Changes | None = None  # whole, so that the game outlives a player's file

    def seat(self, game: BoardGame[Any]) -> Seat:
        if (self.level == HUMAN) != (self.computer is None):
            raise InputError("a player is neither a human nor a computer", ("players",))
        computer = level(game).changed(self.computer) if self.computer else None
        return Seat(self.name, self.level, computer, self.points)


class _SavedDuel(Section):
    format: Integer
    game: Text
    players: list[_SavedSeat] = Field(min_length=2, max_length=2)
    actions: list[Text]
    undone: list[list[Text]] = Field(default_factory=list)


def usual_path() -> Path:
    return user_state_path("tetrisai", appauthor=False) / "duel.json"


def add_option(parser: argparse.ArgumentParser) -> None:
    about = "where the duel is kept (default: %(default)s)"
    parser.add_argument("--save", type=as_path, default=usual_path(), metavar="FILE", help=about)


def reserved(path: Path) -> AbstractContextManager[object]:
    """Keep other programs from saving over this game."""
    remedy = "choose another file with --save"
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file; {remedy}")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(f"{path}.lock", blocking=False).acquire()
    except Timeout:
        raise InputError(f"another game is being saved in {path}; {remedy}") from None
    except OSError as error:
        raise InputError(f"cannot save in {path}: {error.strerror}; {remedy}") from None


def save(duel: Duel, path: Path) -> None:
    players = [
        {"name": seat.name, "level": seat.level, "points": seat.points}
        | ({"computer": seat.computer.plain()} if seat.computer else {})
        for seat in duel.seats
    ]
    actions = [turn.action for turn in duel.turns]
    data = {"format": FORMAT, "game": duel.game.name, "players": players, "actions": actions}
    data |= {"undone": duel.undone} if duel.undone else {}
    # For its owner alone, since a player's weights may have come from a private folder.
    write_file(path, Content(f"{json.dumps(data, indent=1)}\n".encode()))


def load(path: Path) -> Duel:
    """The saved game. An `InputError` says what is wrong with the file."""
    text = read_text(path)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    try:
        return _replay(data)
    except InputError as error:
        raise located(error, str(path)) from None


def look(path: Path) -> tuple[Duel | None, str]:
    """The saved game if there is one, or else what is wrong with it."""
    try:
        return load(path) if path.exists() else None, ""
    except InputError as error:
        return None, f"The saved game is damaged: {error}. A new game will set it aside."


def begin(duel: Duel, path: Path) -> str:
    """Save a new game. An unfinished or damaged one gets a new name, and the answer says so."""
    (earlier, damage), notice = look(path), ""
    if damage or (earlier and earlier.turns and not earlier.over):
        stem = f"{path.stem}.{'damaged' if damage else 'unfinished'}"
        names = (path.with_stem(f"{stem}-{number}") for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        notice = (
            f"The earlier game is kept; {'it is' if damage else 'resume it with --save'} {kept}"
        )
    save(duel, path)
    return notice


def _replay(data: object) -> Duel:
    if entry(data, "format") != FORMAT:
        raise InputError(f"this is not a saved game of format {FORMAT}, which this version reads")
    saved = _SavedDuel.parse(data)
    game = find_game(saved.game, ("game",))
    duel = Duel(game, [player.seat(game) for player in saved.players])
    for number, action in enumerate(saved.actions):
        with under("actions", number):
            duel.act(action)
    duel.undone = saved.undone
    return duel
