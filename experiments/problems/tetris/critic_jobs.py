"""What the workers do in a critic's rounds. They import numba only to run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from experiments.core.problem import Arrays, Candidate, Problem
from experiments.problems.tetris.arena import Arena
from experiments.problems.tetris.candidates import strategy_of
from experiments.search.axes import Floats
from experiments.search.regression import HUGE
from tetrisai.evaluators.linear import BOARD_FEATURES, Linear
from tetrisai.evaluators.tables import FEATURES, Recipe, Tables
from tetrisai.player_files import load_strategy
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

if TYPE_CHECKING:
    from tetrisai.engine.core import Engine
    from tetrisai.engine.rivals import Rivals

# A small discount and no more tilt than the risk's own keep the values true to the student's play.
_RECIPE = Recipe(400_000, first_rate=0.2, last_rate=0.05, discount=0.003, tilt=1.0)
_RIVALS = 3  # the moves of a position that may make close calls
_IMITATED = 6  # the moves of a position that an imitation is fitted to


class Lesson(NamedTuple):
    """Tables learn to play. It gives their state, and their best moves as the student sees them."""

    arena: Arena
    seed: int
    backups: int
    positions: int
    nudges: Mapping[str, float]

    def run(self, problem: Problem, candidate: Candidate) -> tuple[Arrays, Arrays]:
        student = strategy_of(candidate)
        sizes = self.backups, self.positions, _IMITATED
        state, rivals = lesson_of(self.arena, student.rules, self.seed, *sizes)
        doubled = {name: 2 * nudge for name, nudge in self.nudges.items()}
        lesson = {
            "risks": rivals.equities,
            "equities": rivals.valued_by([student.evaluator])[..., 0],
            "changes": rivals.changes(student.evaluator, self.nudges),
            "doubled": rivals.changes(student.evaluator, doubled),
        }
        return state, sound(lesson | {"features": features_of(rivals)})


def lesson_of(
    arena: Arena, rules: RuleSet, seed: int, backups: int, positions: int, moves: int
) -> tuple[Arrays, "Rivals"]:
    """The state of tables that have learnt to play, and their best moves in their own games."""
    from tetrisai.engine.core import Engine
    from tetrisai.engine.critic import Critic
    from tetrisai.engine.learning import Learning
    from tetrisai.engine.rivals import Rivals

    supply, preset = arena.random_supply(seed), _preset(arena, rules)
    # A preset has nothing to learn here, and its games need only leave the empty board behind.
    rates = (Recipe.last_rate, Recipe.last_rate) if preset else (Recipe.first_rate, 0.05)
    recipe = Recipe(backups, FEATURES, *rates)
    learning = Learning(rules, arena.size, recipe, supply, None, start=preset)
    learning.learn(backups // 4 if preset else backups)
    state = {**learning.state(), "backups": np.array(0)}
    teacher = Engine(Strategy(learning.evaluator(), rules), *arena.size)
    boards, games = Critic(teacher, supply, state).positions(positions)
    return state, Rivals.of(teacher, boards, games["piece"], moves)


class Setting(NamedTuple):
    arena: Arena
    state: Arrays
    stand_in: Floats | None  # its costs

    def to_survey(self) -> "Setting":
        return self._replace(state={key: self.state[key] for key in ("weights", "boards", "bags")})

    def player(self, student: Strategy) -> "Engine":
        from tetrisai.engine.core import Engine

        if self.stand_in is not None:
            costs = dict(zip(BOARD_FEATURES, self.stand_in.tolist(), strict=True))
            student = Strategy(Linear("stand-in", costs, is_reversed=True), student.rules)
        return Engine(student, *self.arena.size)


class Refit(NamedTuple):
    """Fits the tables further to the student's risk, and gives their state."""

    setting: Setting
    seed: int
    backups: int

    def run(self, problem: Problem, candidate: Candidate) -> Arrays:
        from tetrisai.engine.learning import Learning

        (arena, state, _), student = self.setting, strategy_of(candidate)
        supply, player = arena.random_supply(self.seed), self.setting.player(student)
        learning = Learning(student.rules, arena.size, _RECIPE, supply, state, player)
        learning.learn(learning.backups + self.backups)
        return learning.state()


class Survey(NamedTuple):
    """Gives the columns of `CloseCalls`, and for a stand-in the moves to fit it to."""

    setting: Setting
    seed: int
    positions: int
    close: float
    nudges: Mapping[str, float]

    def run(self, problem: Problem, candidate: Candidate) -> Arrays:
        from tetrisai.engine.core import Engine
        from tetrisai.engine.critic import Critic
        from tetrisai.engine.rivals import Rivals

        (arena, state, stand_in), student = self.setting, strategy_of(candidate)
        critic = Critic(self.setting.player(student), arena.random_supply(self.seed), state)
        positions, ranker = critic.positions(self.positions), Engine(student, *arena.size, False)
        count = _RIVALS if stand_in is None else _IMITATED
        rivals = Rivals.of(ranker, positions.boards, positions.games["piece"], count)
        best = rivals.only(np.arange(count) < _RIVALS)
        calls = critic.close_calls(positions, best, self.close, self.nudges)._asdict()
        if stand_in is None:
            return calls
        return {**calls, **sound({"equities": rivals.equities, "features": features_of(rivals)})}


def _preset(arena: Arena, rules: RuleSet) -> Tables | None:
    """Fitted tables know rare traps that a short fit never meets, which is worth some 5% to 10%."""
    high = "tables-analyzer" if rules.spawns else "tables-10x20"
    name = {(10, 10): "tables-10x10", (10, 20): high}.get(arena.size)
    if not name or arena.supply.generator == "bag":
        return None
    tables = load_strategy(name).evaluator
    assert isinstance(tables, Tables)
    return tables


def features_of(rivals: "Rivals", before_clearing: bool = False) -> Floats:
    return rivals.valued_by(Linear.of_features([name], before_clearing) for name in BOARD_FEATURES)


def sound(arrays: Arrays) -> Arrays:
    """The positions that have all their moves, and only finite numbers."""
    finite = [(abs(each) < HUGE).all(axis=tuple(range(1, each.ndim))) for each in arrays.values()]
    return {name: each[np.all(finite, axis=0)] for name, each in arrays.items()}
