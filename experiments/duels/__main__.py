"""Play Connect Four or YWF in the terminal. The game is saved after every action."""

import argparse
import io
import sys
from contextlib import suppress
from functools import partial
from random import Random

from experiments.core.formatting import count
from experiments.duels import saves
from experiments.duels.games import GAMES, find_game
from experiments.duels.history import FIRST_MOVERS, HUMAN, Duel, read_name, seated
from experiments.duels.players import DEFAULT_LEVEL
from experiments.duels.terminal import ask, choose, play, say
from tetrisai.cli.command import execute


def run(options: argparse.Namespace) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    # Faults in the options come out before any question is asked.
    options.names = [read_name(name) for name in options.names or ()]
    if options.game:
        game = find_game(options.game)
        for who in options.players or ():
            seated(game, 1, who)
    with suppress(EOFError), saves.reserved(options.save):  # the player may quit at any question
        (duel, damage), chance = saves.look(options.save), Random(options.seed)
        if damage:
            say(damage, "yellow")
        if not duel or duel.over or not _wants_to_resume(duel):
            duel = _new_game(options, chance)
            if notice := saves.begin(duel, options.save):
                say(notice)
        play(duel, options.save, chance)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    levels = "; ".join(f"for {name}: {', '.join(game.levels)}" for name, game in GAMES.items())
    parser.epilog, add = "Without --players, it asks for whatever is left out.", parser.add_argument
    add("game", nargs="?", help=" or ".join(GAMES))
    add("--players", nargs=2, metavar="WHO", help=f"human, a best.yaml or a level ({levels})")
    add("--names", nargs=2, metavar="NAME", help="the two players' names")
    add("--first", type=str.lower, choices=FIRST_MOVERS, help="who moves first (default: 1)")
    add("--seed", type=int, help="fixes the draw and the easy level's moves")
    saves.add_option(parser)


def _wants_to_resume(duel: Duel) -> bool:
    players, played = " against ".join(map(str, duel.seats)), count(len(duel.turns), "actions")
    say(f"A game of {duel.game.title} is unfinished: {players}, after {played}.")
    return choose("Resume it?", ("yes", "no"), "yes") == "yes"


def _new_game(options: argparse.Namespace, chance: Random) -> Duel:
    game, seats = find_game(options.game or choose("Game", list(GAMES), next(iter(GAMES)))), []
    if asking := not options.players:
        say(f"A player is human, a level ({', '.join(game.levels)}) or a best.yaml.")
    for at, usual in enumerate((HUMAN, DEFAULT_LEVEL)):
        read = partial(seated, game, at + 1)
        seat = ask(f"Player {at + 1}", read, usual) if asking else read(options.players[at])
        if options.names:
            seat = seat.named(options.names[at])
        elif asking:
            seat = ask("Name", seat.named, seat.name)
        seats.append(seat)
    if asking and not options.first:
        options.first = choose("Which player moves first?", list(FIRST_MOVERS), "1")
    return Duel(game, seats, chance.choice(FIRST_MOVERS[options.first or "1"]))


main = partial(execute, "experiments.duels.__main__")

if __name__ == "__main__":
    sys.exit(main())
