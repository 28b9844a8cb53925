"""What a critic measures, against slow and obvious versions, and the step that is taken from it."""

import math
import random

import numpy as np
import pytest

from experiments.search.regression import imitation, newton_step, slope_at
from tests.game import naive
from tests.game.cases import FAMILIES, random_board, random_rules, random_size, rows_of
from tests.problem.test_learning import value
from tetrisai import Board, Player
from tetrisai.engine.core import Engine
from tetrisai.engine.critic import FADING, Critic
from tetrisai.engine.learning import Learning
from tetrisai.engine.rivals import Rivals
from tetrisai.evaluators.tables import Recipe
from tetrisai.pieces import Supply

SIZE = (10, 6)
EVERY_PIECE = 0b1111111


def rows_at(columns, size=SIZE):
    return rows_of(Board.from_columns(columns[: size[0]], size[1]))


@pytest.mark.parametrize("family", FAMILIES)
def test_rivals_are_the_naive_players_best_moves_and_a_nudge_changes_them_as_there(family):
    rng = random.Random(family)
    for _ in range(25):
        size = random_size(rng, tallest=12)
        preset, settings = FAMILIES[family](rng, *size)
        settings |= random_rules(rng)
        strategy, rows = Player(preset, **settings).strategy, random_board(rng, *size)
        engine, piece = Engine(strategy, *size, sifts=False), rng.randrange(7)
        boards = np.array([Board.from_text(rows).columns], engine.word)
        rivals = Rivals.of(engine, boards, [piece], 3)
        expected = naive.Player(preset, **settings).rank(rows, naive.PIECES[piece])[:3]
        found = len(expected)
        assert (rivals.moves[0] >= 0).sum() == found
        assert [rows_at(each, size) for each in rivals.outcomes[0, :found]] == [
            move.board for move, _ in expected
        ]
        assert rivals.equities[0, :found] == pytest.approx([each.equity for _, each in expected])

        name = rng.choice(list(strategy.evaluator.weights))
        settings["weights"] |= {name: strategy.evaluator.weight(name) + 0.25}
        nudged = naive.Player(preset, **settings).rank(rows, naive.PIECES[piece])
        equities = {move[:3]: each.equity for move, each in nudged}
        changes = [equities[move[:3]] - each.equity for move, each in expected]
        assert rivals.changes(strategy.evaluator, {name: 0.25})[0, :found, 0] == pytest.approx(
            changes, abs=1e-6
        )


class Fitted:
    """A student, with tables that are briefly fitted to it, in both versions."""

    def __init__(self, preset, generator="uniform"):
        strategy = Player(preset).strategy
        self.slow, self.rules = naive.Player(preset), naive.Rules(strategy.rules.name)
        self.student, self.supply = Engine(strategy, *SIZE), Supply(generator, 1)
        learning = Learning(strategy.rules, SIZE, Recipe(), self.supply, None, self.student)
        learning.learn(1)
        self.state, self.tables = learning.state(), learning.evaluator().tables
        self.critic = Critic(self.student, self.supply, self.state)
        self.ranker = Engine(strategy, *SIZE, sifts=False)

    def value(self, board):
        return 0.0 if board is None else min(value(self.tables, board, self.rules), 0.0)

    def replies(self, board, bag=EVERY_PIECE):
        """By piece, the board that the student leaves, or None."""
        pieces = [piece for piece in range(7) if bag >> piece & 1]
        ranked = {piece: self.slow.rank(board, naive.PIECES[piece]) for piece in pieces}
        return {piece: moves[0][0].board if moves else None for piece, moves in ranked.items()}

    def backup(self, board, bag=EVERY_PIECE):
        replies = self.replies(board, bag).values()
        return math.log(np.mean([math.exp(self.value(reply)) for reply in replies]))


@pytest.mark.parametrize(
    ("preset", "generator"), [("tengstrand-1.4.1", "uniform"), ("dt10", "bag")]
)
def test_a_turn_backs_up_the_students_replies_to_the_pieces_that_may_come(
    preset, generator, monkeypatch
):
    monkeypatch.setattr("tetrisai.engine.critic._SPACING", 1)
    fitted = Fitted(preset, generator)
    boards, games = fitted.critic.positions(20)
    for board, game, bag in zip(map(rows_at, boards), games, fitted.state["bags"], strict=False):
        reply = fitted.replies(board, bag)[game["piece"]]
        assert game["backup"] == pytest.approx(fitted.backup(board, bag), abs=0.01)
        assert (game["value"], game["is_lost"]) == (fitted.value(reply), reply is None)
        left = bag & ~(1 << game["piece"]) if generator == "bag" and reply else 0
        assert game["bag"] == (left or EVERY_PIECE)


def test_a_critics_fit_misses_by_the_students_backups(monkeypatch):
    fitted, some = Fitted("tengstrand-1.4.1"), np.arange(256) % 8
    state = fitted.state | {key: fitted.state[key][some] for key in ("boards", "pieces")}
    misses = [
        [
            fitted.backup(move.board) - value(fitted.tables, move.board, fitted.rules)
            for move, _ in fitted.slow.rank(rows_at(board), naive.PIECES[piece])[:3]
        ]
        for board, piece in zip(state["boards"][:8], state["pieces"], strict=False)
    ]
    monkeypatch.setattr("tetrisai.engine.learning._ROUNDS_A_CALL", 1)
    rules, recipe = fitted.student.strategy.rules, Recipe(first_rate=1e-30, last_rate=1e-30)
    error = Learning(rules, SIZE, recipe, fitted.supply, state, fitted.student).learn(1)
    assert error == pytest.approx(np.sqrt(np.mean(np.concatenate(misses) ** 2)), rel=0.01)


def test_a_rollout_adds_the_next_miss_of_a_piece_drawn_by_its_risk(monkeypatch):
    monkeypatch.setattr("tetrisai.engine.critic.ROLLOUT", 2)
    fitted, copies = Fitted("dt10"), 4000
    boards, games = fitted.critic.positions(3)
    for board, piece in zip(boards, games["piece"], strict=True):
        rivals = Rivals.of(fitted.ranker, np.tile(board, (copies, 1)), [piece] * copies, 1)
        outcome = rows_at(rivals.outcomes[0, 0])
        replies = list(fitted.replies(outcome).values())
        misses = [fitted.backup(each) - fitted.value(each) if each else 0 for each in replies]
        chances = [math.exp(fitted.value(each)) for each in replies]
        expected = fitted.backup(outcome) + FADING * np.average(misses, weights=chances)
        risks = fitted.critic.risks(rivals, np.full(copies, EVERY_PIECE))
        assert risks.mean() == pytest.approx(expected, abs=0.01 + 4 * risks.std() / copies**0.5)


def calls_towards(best, rng, count=40_000):
    """Close calls whose risks are, but for noise, the gaps that the step `best` would give."""
    gaps, slopes = rng.uniform(0, 0.5, count), rng.normal(0, 0.2, (count, len(best)))
    risks = 0.5 * (gaps + slopes @ best) + rng.normal(0, 0.1, count)
    levels = rng.integers(8, size=count)
    return {
        "levels": levels,
        "gaps": gaps,
        "nearness": 1 - 2 * gaps,
        "slopes": slopes,
        "risks": risks,
    }


def step_for(calls, low=-np.inf, high=np.inf):
    size = calls["slopes"].shape[1]
    return newton_step(slope_at(calls, len(calls["gaps"])), np.full(size, low), np.full(size, high))


def test_a_step_goes_most_of_the_way_to_the_weights_that_the_risks_imply():
    best = np.array([1.0, -0.5, 0.0])
    calls = calls_towards(best, np.random.default_rng(1))
    assert step_for(calls) == pytest.approx(0.8 * best, abs=0.05)
    calls["slopes"][::100] = np.nan  # a function that is infinite for some moves
    assert step_for(calls, high=0.25) == pytest.approx([0.25, -0.4, 0], abs=0.05)


def test_a_weight_at_its_bound_is_made_up_for_by_one_that_does_the_same():
    calls = calls_towards(np.array([1.0]), np.random.default_rng(2))
    calls["slopes"] = calls["slopes"].repeat(2, axis=1)
    assert step_for(calls, high=[0, 9]) == pytest.approx([0, 0.8], abs=0.05)


def test_a_weight_that_few_calls_bear_on_is_not_moved_by_their_noise():
    calls = calls_towards(np.zeros(2), np.random.default_rng(3), 3000)
    calls["slopes"][:, 1], calls["slopes"][:2, 1], calls["risks"][:2] = 0, 2, -1.5
    assert abs(step_for(calls)[1]) < 0.05


def test_an_imitation_finds_the_factors_in_spite_of_a_huge_penalty():
    rng = np.random.default_rng(4)
    terms, start = rng.normal(size=(500, 6, 3)), rng.normal(size=(500, 6))
    values = start + terms @ [2, -1, 0] + rng.normal(size=(500, 1))
    values[::5, 0] += 1e9
    assert imitation(terms, values, start) == pytest.approx([2, -1, 0], abs=0.01)
