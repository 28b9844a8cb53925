from collections import Counter

import numba
import numpy as np
import pytest

from experiments.duels.engines import compiling, ywf  # noqa: F401  (lets numba compile the rules)
from experiments.duels.engines.position import count, legal_moves
from experiments.duels.games import YWF
from tests.duels import naive
from tests.duels.positions import random_game, ywf_position


def actions(position):
    return {YWF.write_move(position, move) for move in legal_moves(position)}


def act(position, action):
    return position.after(YWF.read_move(position, action))


def sequences(start, children, depth):
    ways, counts = Counter([start]), []
    for _ in range(depth):
        earlier, ways = ways, Counter()
        for position, number in earlier.items():
            for child in children(position):
                ways[child] += number
        counts.append(ways.total())
    return counts


def reading_a(position):
    return map(position.after, legal_moves(position))


def reading_b(position, must_bracket=False):
    """A Change brackets as a Play does."""
    for move in legal_moves(position):
        child = position.after(move)
        if move & position.grey:
            emptied = position._replace(grey=position.grey ^ move)
            if must_bracket and emptied.after(move)[:3] == child[:3]:
                continue
            child = emptied.after(move)._replace(token=child.token)
        yield child


@pytest.mark.parametrize(
    ("children", "counts"),
    [
        (reading_a, [14, 164, 1_938, 20_888]),
        (reading_b, [14, 158, 1_860, 19_542]),
        (lambda position: reading_b(position, must_bracket=True), [13, 118, 1_178, 10_390]),
    ],
)
def test_action_sequences_from_the_start(children, counts):
    assert sequences(ywf.START, children, 4) == counts


def test_the_start_and_its_actions():
    assert [row[3:6] for row in YWF.rows(ywf.START, 0)[3:6]] == ["=XO", "O=X", "XO="]
    plays = ["3 6", "4 3", "4 7", "6 3", "7 4", "7 6", "3 4", "3 7", "5 3", "6 7", "7 5"]
    changes = {"change 4 4", "change 5 5", "change 6 6"}
    assert actions(ywf.START) == {f"play {square}" for square in plays} | changes


def test_brackets_give_the_othello_counts_that_bik_published():
    board = ywf.Wide(sum(ywf.square(r, c) for r in range(1, 9) for c in range(1, 9)))

    @numba.njit
    def leaves(position, depth):
        mine, theirs = position.mine, position.theirs
        moves = ywf.plays(mine, theirs, board & ~(mine | theirs))
        if depth == 1:
            return max(count(moves), 1)  # a forced pass is a ply
        total = (
            0 if moves else leaves(ywf.Ywf(theirs, mine, position.grey, position.token), depth - 1)
        )
        while moves:
            move = moves & -moves
            moves ^= move
            caught = ywf.bracketed(move, mine, theirs)
            child = ywf.Ywf(theirs ^ caught, mine | move | caught, position.grey, position.token)
            total += leaves(child, depth - 1)
        return total

    start = ywf_position("", "", "", "...OX", "...XO")
    counts = [leaves(start, depth) for depth in range(1, 10)]
    assert counts == [4, 12, 56, 244, 1_396, 8_200, 55_092, 390_216, 3_005_288]


def test_a_play_shifts_each_stone_of_a_mixed_run_by_one_step():
    assert YWF.rows(act(ywf_position("XO=O=O=O."), "1 9"), 1)[0] == "X=X=X=X=X"


def test_the_token_moves_towards_the_opponent_of_whoever_changes():
    position = act(ywf.START, "4 4")
    assert YWF.score_lines(position, 1)[1] == "Token: with Good, who alone may Change"
    assert act(position, "5 5").token == 0
    position = act(position, "play 3 5")
    assert YWF.score_lines(position, 0)[1] == "Token: with Good, who alone may Change"
    assert not position.moves() & position.grey


@pytest.mark.parametrize(
    ("rows", "token", "expected"),
    [
        (["X", "", "", "...="], 0, {"change 4 4"}),  # the only action must be taken
        (["X", "", "", "...="], -1, {"pass"}),
        (["OX"], 0, {"pass"}),
        (["X.O"], 0, set()),  # both could only pass
        (["=" * 9] * 9, 0, set()),  # a full board ends the game, Changes or not
    ],
)
def test_passes_and_endings(rows, token, expected):
    assert actions(ywf_position(*rows, token=token)) == expected


@pytest.mark.parametrize(
    ("row", "token", "outcome", "ending"),
    [
        ("XX.O", -1, 1, "2 stones to 1"),
        ("X.OO", 1, -1, "2 stones to 1"),
        ("XX.OO", 1, 1, "2 stones each, and fewer Changes"),
        ("XX.OO", -1, -1, "2 stones each, and fewer Changes"),
        ("XX.OO", 0, 0, "2 stones each, and as many Changes"),
    ],
)
def test_stones_decide_and_then_the_token(row, token, outcome, ending):
    position = ywf_position(row, token=token)
    assert (position.moves(), position.outcome(), YWF.ending(position)) == (0, outcome, ending)


@pytest.mark.parametrize("seed", range(8))
def test_rules_and_features_match_the_naive_ones(seed):
    positions = random_game(YWF, seed)
    cells, changes = naive.grid(YWF.rows(ywf.START, 0)), Counter()
    for ply, position in enumerate(positions):
        me, enemy = "XOX"[ply % 2 :][:2]
        assert naive.grid(YWF.rows(position, ply % 2)) == cells
        assert actions(position) == naive.ywf_actions(cells, me, changes)
        counts = [naive.ywf_counts(cells, side, changes) for side in (me, enemy)]
        assert list(position.features()) == list(np.subtract(*counts))
        for action in actions(position):
            if [act(position, action)] == positions[ply + 1 : ply + 2]:
                naive.ywf_act(cells, me, changes, action)
