"""Play Connect Four or YWF in the terminal. The game is saved after every action."""

import argparse
import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from experiments.core.formatting import count
from experiments.duels import saves
from experiments.duels.games import GAMES, BoardGame, find_game
from experiments.duels.history import HUMAN, Duel, Seat, read_name, usual_name
from experiments.duels.players import DEFAULT_LEVEL, Computer, load_computer, names_file
from experiments.duels.terminal import display
from experiments.duels.terminal.dialogue import Dialogue
from experiments.duels.terminal.match import Match
from tetrisai.cli.command import execute
from tetrisai.errors import InputError, match_name
from tetrisai.inputs import as_path

_FIRST_MOVERS = ("1", "2", "random")


def run(options: argparse.Namespace) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    with suppress(EOFError):  # the player has quit
        _play(options)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    levels = "; ".join(f"for {name}: {', '.join(game.levels)}" for name, game in GAMES.items())
    parser.epilog = "Without --players, it asks for whatever is left out."
    parser.add_argument("game", nargs="?", help=" or ".join(GAMES))
    parser.add_argument(
        "--players",
        nargs=2,
        metavar="WHO",
        help=f"each is human, a best.yaml or a level ({levels})",
    )
    parser.add_argument("--names", nargs=2, metavar="NAME", help="the two players' names")
    parser.add_argument(
        "--first",
        type=str.lower,
        choices=_FIRST_MOVERS,
        help="which player moves first (default: 1)",
    )
    parser.add_argument("--seed", type=int, help="fixes the draw and the easy level's moves")
    parser.add_argument(
        "--save",
        type=as_path,
        default=saves.default_path(),
        metavar="FILE",
        help="where the game is kept (default: %(default)s)",
    )


def _play(options: argparse.Namespace) -> None:
    dialogue, chance, path = Dialogue(), Random(options.seed), options.save
    # Faults in the options come out before any question is asked.
    game = find_game(options.game) if options.game else None
    names = [read_name(name) for name in options.names or ()]
    if game:
        for player in options.players or ():
            _read_player(game, player)
    with saves.reserved(path):
        saved = _unfinished(path, dialogue)
        if saved and _wants_to_resume(saved, dialogue):
            duel = saved
        else:
            game = game or GAMES[dialogue.choose("Game", list(GAMES), next(iter(GAMES)))]
            duel = Duel(game, _seats(game, names, options, dialogue, chance))
            if saved and saved.turns:
                kept = saves.set_aside(path, "unfinished")
                dialogue.say(f"The earlier game is kept; resume it with --save {kept}")
        Match(duel, path, dialogue, chance).run()


def _unfinished(path: Path, dialogue: Dialogue) -> Duel | None:
    if not path.exists():
        return None
    try:
        duel = saves.load(path)
    except InputError as error:
        dialogue.say(f"The saved game is damaged: {error}", "yellow")
        dialogue.say(f"It is set aside as {saves.set_aside(path, 'damaged')}.", "yellow")
        return None
    return None if duel.over else duel


def _wants_to_resume(duel: Duel, dialogue: Dialogue) -> bool:
    players = " against ".join(map(display.label, duel.seats))
    played = count(len(duel.turns), "actions")
    dialogue.say(f"A game of {duel.game.title} is unfinished: {players}, after {played}.")
    return dialogue.choose("Resume it?", ("yes", "no"), "yes") == "yes"


def _seats(
    game: BoardGame[Any],
    names: Sequence[str],
    options: argparse.Namespace,
    dialogue: Dialogue,
    chance: Random,
) -> tuple[Seat, Seat]:
    """The first mover and the second."""
    asking = not options.players
    if asking:
        dialogue.say(f"A player is human, a level ({', '.join(game.levels)}) or a best.yaml.")
    seats = []
    for number, usual in enumerate((HUMAN, DEFAULT_LEVEL), 1):
        if asking:
            level, computer = dialogue.ask(f"Player {number}", partial(_read_player, game), usual)
        else:
            level, computer = _read_player(game, options.players[number - 1])
        name = usual_name(number, computer)
        if names:
            name = names[number - 1]
        elif asking:
            name = dialogue.ask("Name", read_name, name)
        seats.append(Seat(name, level, computer))
    first = options.first or "1"
    if asking and not options.first:
        first = dialogue.choose("Which player moves first?", _FIRST_MOVERS, first)
    starter = chance.randrange(2) if first == "random" else int(first) - 1
    return seats[starter], seats[1 - starter]


def _read_player(game: BoardGame[Any], text: str) -> tuple[str, Computer | None]:
    text = text.strip("'\"")  # a terminal quotes the path of a file that is dropped on it
    if not names_file(text):
        text = match_name(text, (HUMAN, *game.levels), "player")
    return text, None if text == HUMAN else load_computer(game, text)


main = partial(execute, "experiments.duels.__main__")

if __name__ == "__main__":
    sys.exit(main())
