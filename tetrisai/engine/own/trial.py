"""Tries a user's function on sample moves, to find how it can be run."""

import math
import pickle
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.own.arguments import MOVE_FEATURES, asked_by
from tetrisai.engine.own.compiling import Compiled, compiled
from tetrisai.engine.own.plain import in_python, uses_numpy
from tetrisai.evaluators.base import TIE_TOLERANCE, tie_tolerance
from tetrisai.evaluators.linear import features_of
from tetrisai.kernels.custom import Custom
from tetrisai.kernels.layout import word_for
from tetrisai.outcomes import Move
from tetrisai.pieces import LETTERS
from tetrisai.usercode.code import Code
from tetrisai.usercode.errors import blamed
from tetrisai.usercode.pulse import beat

_BOARDS = 28
_ROUNDING = 1e-9  # of a value: numba and Python may add in different orders


class Samples:
    """Two moves on each of some boards, from empty to nearly full. Their terms are the features."""

    def __init__(self, width: int, height: int, rank: Callable[[Board, str], list[Move]]) -> None:
        self.width, self.height = width, height
        chance, chosen = random.Random(0), []
        for number in range(_BOARDS):
            stack, is_tidy = round(number * (height - 1) / (_BOARDS - 1)), number % 3 == 1
            board = _board(width, height, stack, 0.0 if is_tidy else 0.3 * chance.random(), chance)
            piece = "I" if is_tidy else LETTERS[number % len(LETTERS)]
            if moves := rank(board, piece):
                chosen += [max(moves, key=lambda move: move.lines), chance.choice(moves)]
        self.moves = [(each.board.rows, each.board.to_array(), each.terms) for each in chosen]


class _Outcomes(NamedTuple):
    values: NDArray[np.float64]  # NaN for an error
    errors: Sequence[Exception]

    def differences(self, other: "_Outcomes") -> NDArray[np.intp]:
        finite = abs(self.values[np.isfinite(self.values)])
        noise = _ROUNDING**1.5 * np.median(finite) if len(finite) else 0  # where terms cancel
        same = np.isclose(other.values, self.values, _ROUNDING, noise, equal_nan=True)
        return np.flatnonzero(~same)


class Trial:
    """What Python gives is the truth. Compiled code plays only if it gives the same."""

    def __init__(self, code: Code, weights: Iterable[tuple[str, float]], samples: Samples) -> None:
        self._code, self._weights, self._samples = code, dict(weights), samples
        function = code.function
        try:
            self.asked = asked_by(function)
        except (ValueError, TypeError) as error:
            raise blamed(error, code.label, function) from None
        self.as_arrays = "rows" in self.asked or uses_numpy(function)
        truth = self._in_python(self.as_arrays)
        if truth.errors and len((other := self._in_python(not self.as_arrays)).errors) < len(
            truth.errors
        ):
            self.as_arrays, truth = not self.as_arrays, other
        if len(truth.errors) == len(truth.values):  # or else a move that it fails on may never come
            raise truth.errors[0] from None
        state, again = _random_state(), self._in_python(self.as_arrays)
        self.is_repeatable = not len(truth.differences(again)) and _random_state() == state
        self.tolerance = _tolerance([*self._weights.values()], truth.values)
        self.machine = self._compiled(truth)

    def struct(self) -> Custom:
        width, height, weights = self._samples.width, self._samples.height, self._weights
        move = Custom(word_for(width, height))
        move.width, move.height, move.weight_count = width, height, len(weights)
        move.weights[: len(weights)] = list(weights.values())
        return move

    def ambiguity(self) -> str:
        """A remark, if the function works with lists and with arrays, but gives other values."""
        if not (name := next((name for name in ("grid", "heights") if name in self.asked), "")):
            return ""
        chosen, other = map(self._in_python, (self.as_arrays, not self.as_arrays))
        if other.errors or not len(chosen.differences(other)):
            return ""
        given, remedy = (
            ("an array", "{}.tolist()") if self.as_arrays else ("a list", "np.array({})")
        )
        return (
            f"{self._code.label} gets `{name}` as {given}, and would give other values "
            f"otherwise, as + and == differ for the two. If need be, use {remedy.format(name)}."
        )

    def _compiled(self, truth: _Outcomes) -> Compiled | str:
        """Or else why it runs as plain Python."""
        if not self.is_repeatable:
            return "it gives different values for the same move"
        if any(isinstance(error.__cause__, RecursionError) for error in truth.errors):
            return "it recurses so deeply that compiled code could crash"
        machine = compiled(self._code.function, [*self._weights], move := self.struct())
        if isinstance(machine, str):
            return machine
        fast = self._outcomes(partial(machine.call, move), move, machine.features)
        for sample in truth.differences(fast)[:1]:
            values = f"{fast.values[sample]:.10g} where Python gives {truth.values[sample]:.10g}"
            cause = (
                "in numba, 2 ** -1 is 0, whole numbers have 64 bits, and it gets arrays for lists"
            )
            return f"compiled, it gives {values} ({cause})"
        return machine

    def _in_python(self, as_arrays: bool) -> _Outcomes:
        move, features = self.struct(), features_of(self._samples.width)
        value = in_python(self._code, self._weights, move, features, as_arrays)
        return self._outcomes(value, move, features)

    def _outcomes(
        self, value: Callable[[], float], move: Custom, features: Sequence[str]
    ) -> _Outcomes:
        """Puts each sample into the struct, as the kernel would."""
        values, errors = [], []
        for rows, grid, amounts in self._samples.moves:
            move.rows[: len(rows)], move.grid[: grid.size] = rows, grid.ravel()
            move.heights[: move.width] = [amounts[f"column_height_{x}"] for x in range(move.width)]
            for name in MOVE_FEATURES:
                setattr(move, name, amounts[name])
            move.features[: len(features)] = [amounts[name] for name in features]
            beat()
            try:
                values.append(value())
            except Exception as error:
                values.append(math.nan)
                errors.append(error)
        return _Outcomes(np.array(values), errors)


def _board(width: int, height: int, stack: int, holes: float, chance: random.Random) -> Board:
    """A ragged stack with a share of holes, and one empty column, in which rows can be cleared."""
    tops = [stack - chance.randrange(4) for _ in range(width)]
    tops[chance.randrange(width)] = 0
    cells = [[y < top and chance.random() >= holes for top in tops] for y in range(height)]
    return Board.from_rows(width, [sum(c << x for x, c in enumerate(row)) for row in cells[::-1]])


def _random_state() -> object:
    """That of Python's and numpy's own generators, which shows even a draw that rarely matters."""
    return random.getstate(), pickle.dumps(np.random.get_state())


def _tolerance(weights: Sequence[float], values: NDArray[np.float64]) -> float:
    """The usual one, unless the weights or the gaps between values are too small for it."""
    ranked = np.sort(values[np.isfinite(values)])
    gaps = np.diff(ranked)
    gaps = gaps[gaps > _ROUNDING * abs(ranked[1:])]
    typical = [float(np.median(gaps))] if len(gaps) else []
    return min(tie_tolerance(TIE_TOLERANCE, sizes) for sizes in (weights, typical))
