"""The rounds that tune an evaluator, the *student*, by tables that are fitted to its own risk.

Round 0 gives a hopeless student a lesson from tables that play for themselves. Round 1 fits them
to the student. Each later round fits them further, while surveys judge its close calls by the
tables as they stood. A slow student only ranks moves: a linear *stand-in* plays its games.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from experiments.core.jobs import Failure, Job
from experiments.core.problem import Arrays, Candidate, Problem, Sums
from experiments.problems.tetris.arena import Arena
from experiments.problems.tetris.critic_jobs import Lesson, Refit, Setting, Survey
from experiments.search.axes import Axis, Floats
from experiments.search.critic import Critic
from experiments.search.regression import imitation, newton_step, regret, slope_at
from tetrisai.errors import InputError
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.tables import check_width
from tetrisai.strategy import Strategy

_METHOD = "critic-1"  # goes up with any change to the rounds, so that old ones are not gone on from
_MOST_WEIGHTS = 200  # each costs an evaluation of every close call, and a row of a dense matrix
_MANY_WEIGHTS = 16
_FIRST_BACKUPS, _BACKUPS = 100_000, 30_000
_POSITIONS = 6144  # of a survey
_LESSON_SHARE = 4  # a lesson has so many times fewer
_ROUNDS_TO_DOUBLE = 12  # the surveys of a round: early ones need only the direction
_MOST_DOUBLINGS = 6  # the driver holds all the close calls of a round
# The gap that makes a close call, in mean gaps. At first it is wide, since a weight that is far too
# large makes none of its decisions close.
_WIDE, _CLOSE = 4.0, 0.5
_NUDGE = 1e-3  # of a step
_HOPELESS = 2  # times the regret that a lesson would leave

# What takes about as long as so many pieces of play
_PIECES_A_BACKUP, _PIECES_A_POSITION, _PIECES_A_SLOPE = 16, 45, 0.5
_STAND_IN_SPEED = 30  # times that of a student whose `slowness` is 1
_MOVES = 23


class TetrisCritic(Critic):
    fewest = 6

    def __init__(
        self, problem: Problem, axes: Sequence[Axis], arena: Arena, student: Strategy
    ) -> None:
        _check(arena, student, len(axes))
        super().__init__(problem, axes)
        self._arena, self._is_own = arena, isinstance(student.evaluator, Custom)
        takes_batches = isinstance(student.evaluator, Custom) and student.evaluator.batch
        self._stands_in = self._is_own and bool(arena.slowness > 1 or takes_batches)
        self._positions = _POSITIONS
        if self._stands_in:  # the student's calls are then most of the work
            self._positions = round(0.75 * _POSITIONS / math.sqrt(arena.slowness))
        self.usual = 34 if len(axes) > _MANY_WEIGHTS else 21 if self._stands_in else 26

    @property
    def identity(self) -> Sequence[object]:
        keys = [axis.key for axis in self.space.axes]
        return _METHOD, self.problem.baseline.digest, keys, self._positions, self._stands_in

    def work(self, steps: int) -> int:
        backups = min(steps, 2) * _FIRST_BACKUPS + max(steps - 2, 0) * _BACKUPS
        positions = self._positions * sum(map(self._surveys, range(2, steps)))
        games = backups * _PIECES_A_BACKUP + positions * _PIECES_A_POSITION
        size = self.space.dimensions
        if not self._stands_in:
            return round(games + positions * size * _PIECES_A_SLOPE)
        lessons = min(steps, 1) * self._positions * size / 3
        own = positions * (1 + size / _MOVES) + lessons  # it scores `_MOVES` moves for a piece
        return round(own + games / (_STAND_IN_SPEED * self._arena.slowness))

    def jobs(self, state: Arrays | None, number: int, seed: int) -> list[tuple[Job, Candidate]]:
        point = np.zeros(self.space.dimensions) if state is None else state["point"]
        student, nudges = self.candidate(point), self._nudges(point)
        if state is None:
            positions = self._positions // _LESSON_SHARE
            # A worker's first look at a user's function is slow, so two take it at the same time.
            seeds = range(seed, seed + 1 + self._is_own)
            return [
                (Lesson(self._arena, s, _FIRST_BACKUPS, positions, nudges), student) for s in seeds
            ]
        setting = Setting(self._arena, state, state["stand_in"] if self._stands_in else None)
        if number == 1:
            return [(Refit(setting, seed, _FIRST_BACKUPS), student)]
        seeds = range(seed + 1, seed + 1 + self._surveys(number))
        jobs: list[Job] = [Refit(setting, seed, _BACKUPS)]
        close, frozen = max(_WIDE / 2 ** ((number - 2) / 3), _CLOSE), setting.to_survey()
        jobs += [Survey(frozen, each, self._positions, close, nudges) for each in seeds]
        return [(job, student) for job in jobs]

    def join(self, state: Arrays | None, number: int, results: list[Any]) -> tuple[Arrays, Sums]:
        size = self.space.dimensions
        state = dict(state or {"point": np.zeros(size), "held": np.zeros(size, bool)})
        if failures := [result.message for result in results if isinstance(result, Failure)]:
            return self._ended(state, failures[0])
        if number == 0:
            state |= results[0][0] | self._after_lesson(_pooled([each[1] for each in results]))
        else:
            state |= results[0] | (self._after_surveys(state, results[1:]) if number > 1 else {})
        if state["held"].all():
            return self._ended(state, "a small change of a weight changes no equity, or jumps.")
        return state, self.sums(state["point"], self._surveys(number))

    def _ended(self, state: Arrays, failure: str) -> tuple[Arrays, Sums]:
        return {**state, "failure": np.array(failure)}, self.sums(state["point"], 0)

    def _surveys(self, number: int) -> int:
        """An even number of long jobs, counting the fit unless it is a stand-in's."""
        return (2 << min(number // _ROUNDS_TO_DOUBLE, _MOST_DOUBLINGS)) - (not self._stands_in)

    def _nudges(self, point: Floats) -> dict[str, float]:
        sizes = self._inwards(point) * self.space.slopes(point)
        return dict(zip(self.space.names, sizes.tolist(), strict=True))

    def _inwards(self, point: Floats) -> Floats:
        """The nudges in steps. A user's function may fail beyond its bounds."""
        return np.where(point + _NUDGE > self.space.high, -_NUDGE, _NUDGE)

    def _after_lesson(self, lesson: Arrays) -> dict[str, Any]:
        """Take the weights that imitate the teacher, if they would leave far less regret."""
        risks, equities, point = lesson["risks"], lesson["equities"], np.zeros(len(self.space.axes))
        # A weight that a function takes as a count or a threshold changes nothing, or jumps.
        changes = lesson["changes"] - lesson["changes"][:, :1]
        bends = abs(lesson["doubled"] - lesson["doubled"][:, :1] - 2 * changes).sum(axis=(0, 1))
        held = self._is_own & (bends >= abs(changes).sum(axis=(0, 1)) / 2)
        slopes = changes * ~held / self._inwards(point)
        if not len(risks):
            return {"held": held, "stand_in": np.zeros(lesson["features"].shape[-1])}

        scale = (_spread(equities) or np.ptp(slopes, axis=1).mean()) / (_spread(risks) or 1)
        taught = self.space.clip(imitation(slopes, scale * risks, equities))
        if regret(risks, equities) > _HOPELESS * regret(risks, equities + slopes @ taught):
            point, equities = taught, equities + slopes @ taught
        return {"point": point, "held": held, "stand_in": _stand_in(lesson["features"], equities)}

    def _after_surveys(self, state: Arrays, surveys: list[Arrays]) -> dict[str, Any]:
        found = _pooled(surveys)
        found["slopes"] = found["slopes"] * ~state["held"] / self._inwards(state["point"])
        slope = slope_at(found, self._positions * len(surveys))
        point = state["point"]
        moved = {
            "point": point + newton_step(slope, self.space.low - point, self.space.high - point)
        }
        if self._stands_in and len(found["equities"]):
            moved["stand_in"] = _stand_in(found["features"], found["equities"])
        return moved


def _check(arena: Arena, student: Strategy, weights: int) -> None:
    if arena.measure.metric != "lines_per_game":
        raise InputError(f"a critic knows the risk of losing, and not {arena.measure.metric}")
    if student.known_pieces > 1 or student.depth > 1:
        raise InputError("a critic judges a player that has no preview and no lookahead")
    if arena.supply.generator == "sz":
        raise InputError("a critic does worse than a search on S and Z alone")
    if any(arena.start.rows):
        raise InputError("a critic's games start from an empty board")
    if weights > _MOST_WEIGHTS:
        raise InputError(f"a critic tunes up to {_MOST_WEIGHTS} weights")
    check_width(arena.start.width)


def _pooled(parts: list[Arrays]) -> dict[str, Any]:
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}


def _spread(values: Floats) -> float:
    """Among the moves of a position, typically."""
    return float(np.median(np.ptp(values, axis=1)))


def _stand_in(features: Floats, equities: Floats) -> Floats:
    """Its costs are rounded, since processors differ in the last bits of a regression."""
    costs = imitation(features, equities, np.zeros_like(equities))
    return np.asarray(costs / (abs(costs).max() or 1)).round(4)
