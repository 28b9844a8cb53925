"""A match in the terminal: the board, turns, rematches, and the questions to the person."""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from experiments.duels import saves
from experiments.duels.games import EMPTY, STONES
from experiments.duels.history import REMATCH, UNDO, Duel, Square, result
from experiments.duels.players import level
from tetrisai.errors import InputError, spelling_of
from tetrisai.inputs import printable

Answer = TypeVar("Answer")

_PAUSE = 0.4  # seconds between the moves of two computers, so that a person can follow
_MARK = "bold #7ee7ff"


def play(duel: Duel, path: Path, chance: Random) -> None:
    """Play until a rematch is declined. However it ends, an unfinished game is left saved."""
    console, answer = Console(soft_wrap=True), "yes"
    try:
        while answer != "no":
            if answer == "yes":
                say(
                    f"{duel.game.title}: {duel.seats[0]} moves first, then {duel.seats[1]}.", "bold"
                )
                if duel.has_human:
                    _obey(duel, chance, "help")
            _save(duel, path)
            console.print(_picture(duel, console))
            answer = _offer_rematch(duel) if duel.over else _take_turn(duel, chance, console)
    finally:
        if not duel.over and _save(duel, path):
            say(f"The game is saved in {path}.")


def _save(duel: Duel, path: Path) -> bool:
    try:
        saves.save(duel, path)
    except OSError as error:
        say(f"The game could not be saved: {error.strerror}.", "red")
        return False
    return True


def _take_turn(duel: Duel, chance: Random, console: Console) -> str:
    mover = f"{duel.mover.name} ({duel.game.sides[duel.side]})"
    if duel.must_pass:
        say(duel.obey("pass"), "bold")
    elif computer := duel.mover.computer:
        time.sleep(_PAUSE * (console.is_terminal and not duel.has_human))
        duel.make(computer.choose(duel.position, chance))
        say(f"{mover} moves: {duel.turns[-1].action}", "bold")
    else:
        while not ask(f"{mover}, your move", partial(_obey, duel, chance)):
            pass
    return ""


def _obey(duel: Duel, chance: Random, words: str) -> bool:
    """Carry out what a human typed. Returns whether the game has changed."""
    if (command := words.casefold()) in ("", "?", "help"):
        say(duel.game.how_to_move)
        say("Or type undo, redo, hint, resign, help or quit.")
        return False
    if command in ("h", "hint"):
        move = level(duel.game, "hard").choose(duel.position, chance)
        say(f"Hint: {duel.game.write_move(duel.position, move)}")
        return False
    if notice := duel.obey(UNDO if command == "u" else command):
        say(notice)
    return True


def _offer_rematch(duel: Duel) -> str:
    say(result(duel), "bold")
    answer = choose("A rematch, with sides swapped?", ["yes", "no"] + [UNDO] * duel.has_human)
    if answer != "no" and (notice := duel.obey(REMATCH if answer == "yes" else UNDO)):
        say(notice)
    return answer


def _picture(duel: Duel, console: Console) -> Text:
    """The board, and under it the players and the standing. Without colour, stones are letters."""
    game, ground = duel.game, f"on {duel.game.colours[EMPTY]}"
    discs = bool(console.color_system) and not console.no_color and not console.options.ascii_only

    def drawn(square: Square) -> Text:
        left, right = "()" if square.is_legal else "[]" if square.is_last else "  "
        stone = Text("●" if discs else square.cell, game.colours[square.cell])
        if square.cell == EMPTY:
            left = right = " "
            stone = (
                Text("+", _MARK) if square.is_legal else Text("·" if discs else EMPTY, "#b8c4d8")
            )
        return Text.assemble((left, _MARK), stone, (right, _MARK), style=ground)

    lines = [Text(), Text("   " + "".join(f" {column} " for column in game.column_labels), "bold")]
    for name, row in zip(game.row_labels, duel.squares(), strict=True):
        lines.append(Text.assemble((f" {name} ", "bold"), *map(drawn, row)))
    lines.append(Text())
    for side, seat in enumerate(duel.seats):
        words = f" {game.sides[side]}: {seat}, match score {duel.points(side):g}"
        lines.append(Text.assemble(drawn(Square(STONES[side])), words))
    return Text("\n").join([*lines, *map(Text, game.score_lines(duel.position, duel.side))])


def say(words: str, style: str = "") -> None:
    Console(soft_wrap=True).print(Text(printable(words), style))


def ask(question: str, read: Callable[[str], Answer], default: str = "") -> Answer:
    """Ask until `read` accepts the answer. Raises `EOFError` if the input ends, or is to quit."""
    prompt = printable(f"{question} [{default}]: " if default else f"{question}: ")
    while True:
        try:
            answer = input(prompt).lstrip("\ufeff").strip()
        except (EOFError, KeyboardInterrupt):
            say("")  # ends the prompt's line
            raise
        if not sys.stdin.isatty():  # nothing has echoed the answer
            say(answer)
        if answer.casefold() in ("q", "quit", "exit"):
            raise EOFError
        try:
            return read(answer or default)
        except InputError as error:
            say(f"Sorry, {error}{'' if str(error).endswith('?') else '.'}", "yellow")


def choose(question: str, options: Sequence[str], default: str = "") -> str:
    """One of `options`, which may be cut short or spelt in another way."""

    def pick(answer: str) -> str:
        begun = [name for name in options if spelling_of(name).startswith(spelling_of(answer))]
        if len(begun) != 1:
            raise InputError(f"choose from {', '.join(options)}")
        return begun[0]

    return ask(f"{question} ({'/'.join(options)})", pick, default)
