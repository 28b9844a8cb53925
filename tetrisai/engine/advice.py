"""What a short look at an evaluator's play can tell its author."""

import time
from contextlib import suppress
from dataclasses import replace

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.engine.own.arguments import asked_by
from tetrisai.errors import InputError
from tetrisai.evaluators.base import HIGHER, LOWER
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import Linear
from tetrisai.kernels.layout import PIECE_CELLS
from tetrisai.pieces import Supply
from tetrisai.strategy import Strategy

_TIMED_SECONDS = 0.1
_TIMED_BOARDS = 16  # for a batch evaluator: about as many as splitting has in play
_BOARDFULS = 6  # of pieces, played to judge the sign
_HOPELESS, _PROMISING, _POOR = 0.05, 0.25, 0.5  # shares of the cells placed that get cleared
_BOARD_FORMS = {
    "grid": "indexed as grid[y][x], top row first, and its cells are 0 or 1, with 0 for empty",
    "rows": "a bitmask for each row, top row first, in which bit x is set if column x is filled",
}


def pieces_a_second(strategy: Strategy, width: int, height: int) -> float:
    """Roughly, on one core and without looking ahead."""
    loop = _loop(strategy, width, height, _TIMED_BOARDS)
    loop.play(1)  # compiles
    turns, started = 1, time.thread_time()
    while (seconds := time.thread_time() - started) < _TIMED_SECONDS:
        loop.play(turns)
        turns *= 2
    return (turns - 1) / seconds


def speed_remark(name: str, rate: float, why_plain: str) -> str:
    speed = f"about {float(f'{rate:.2g}'):,.10g} pieces a second"
    if not why_plain:
        return f"{name} is slow: it plays {speed}, though it is compiled."
    remedy = "change that, or ask for `features` or `heights` in place of counting them"
    return f"{name} runs as plain Python, at {speed}: {why_plain}. For speed, {remedy}."


def poor_play_remark(strategy: Strategy, width: int, height: int) -> str | None:
    """The likely cause, if the evaluator clears hardly any rows."""
    evaluator = strategy.evaluator
    if not isinstance(evaluator, Custom | Linear):
        return None
    opposite, share = replace(evaluator, is_reversed=not evaluator.is_reversed), 0.0
    if (cleared := _cleared(strategy, width, height)) <= _HOPELESS:
        with suppress(InputError):  # on a move that the evaluator itself may never meet
            share = _cleared(replace(strategy, evaluator=opposite), width, height)
    if share < _PROMISING:
        return _misreading(evaluator) if cleared < _POOR else None
    better = HIGHER if isinstance(evaluator, Custom) != evaluator.is_reversed else LOWER
    return (
        f"The sign of {evaluator.name} looks reversed: it clears almost nothing, and its opposite "
        f"does far better. If its {better} values are the better ones, say so with "
        f"`better: {better}` in a config, or with --better {better}."
    )


def _misreading(evaluator: Custom | Linear) -> str | None:
    """A function from another game may expect the board in that game's form."""
    if isinstance(evaluator, Linear) or evaluator.batch:
        return None
    for name in sorted(_BOARD_FORMS.keys() & set(asked_by(evaluator.code.function))):
        form = f"`{name}` is {_BOARD_FORMS[name]}"
        return f"{evaluator.name} clears few rows. Check how it reads the board: {form}."
    return None


def _cleared(strategy: Strategy, width: int, height: int) -> float:
    loop, pieces = _loop(strategy, width, height), _BOARDFULS * width * height // PIECE_CELLS
    loop.play(pieces)
    return loop.lines * width / (pieces * PIECE_CELLS)


def _loop(strategy: Strategy, width: int, height: int, boards: int = 1) -> GameLoop:
    engine = Engine(replace(strategy, known_pieces=1, depth=1), width, height)
    return GameLoop(engine, Board(width, height), Supply(), 0, boards)
