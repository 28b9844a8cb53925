"""What a short look at an evaluator's play can tell its author."""

import time
from dataclasses import replace

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.engine.game_loops import GameLoops, loop_for
from tetrisai.errors import InputError
from tetrisai.evaluators.base import HIGHER, LOWER
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import Linear
from tetrisai.generators import Supply
from tetrisai.kernels.layout import PIECE_CELLS
from tetrisai.strategy import Strategy

_TIMED_SECONDS = 0.1
_TIMED_BOARDS = 16  # for a batch evaluator: about as many as splitting has in play
_MOST_FILES = 3  # in a remark
_BOARDFULS = 6  # of pieces, played to judge the sign
_HOPELESS, _PROMISING = 0.05, 0.25  # shares of the cells placed that get cleared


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


def code_remarks(engine: Engine) -> list[str]:
    """The ways in which a user's function may not be played as its author thinks."""
    if not isinstance(evaluator := engine.strategy.evaluator, Custom):
        return []
    remarks = [engine.scorer.remark()]
    if files := ", ".join(map(str, sorted(evaluator.code.unlisted())[:_MOST_FILES])):
        remarks.append(
            f"{evaluator.name} reads {files}. A run will neither notice a change to that nor take "
            "it along, unless it is listed under `files`, or loaded before the function is given."
        )
    return list(filter(None, remarks))


def sign_remark(strategy: Strategy, width: int, height: int) -> str | None:
    """A hint, if the evaluator clears next to nothing and its opposite does far better."""
    evaluator = strategy.evaluator
    if not isinstance(evaluator, Custom | Linear) or _cleared(strategy, width, height) > _HOPELESS:
        return None
    opposite = replace(evaluator, is_reversed=not evaluator.is_reversed)
    try:
        if _cleared(replace(strategy, evaluator=opposite), width, height) < _PROMISING:
            return None
    except InputError:  # on a move that the evaluator itself may never meet
        return None
    better = HIGHER if isinstance(evaluator, Custom) != evaluator.is_reversed else LOWER
    return (
        f"The sign of {evaluator.name} looks reversed: it clears almost nothing, and its opposite "
        f"does far better. If its {better} values are the better ones, say so with "
        f"`better: {better}` in a config, or with --better {better}."
    )


def _cleared(strategy: Strategy, width: int, height: int) -> float:
    loop, pieces = _loop(strategy, width, height), _BOARDFULS * width * height // PIECE_CELLS
    loop.play(pieces)
    return loop.lines * width / (pieces * PIECE_CELLS)


def _loop(strategy: Strategy, width: int, height: int, boards: int = 1) -> GameLoop | GameLoops:
    engine = Engine(replace(strategy, known_pieces=1, depth=1), width, height)
    return loop_for(engine, Board(width, height), Supply(), 0, boards)
