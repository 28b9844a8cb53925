"""The kernels, in both of their widths, beside the naive twin."""

from collections import Counter
from random import Random

import pytest

from tests.guideline import naive
from tests.guideline.cases import board, played_states, ragged, ragged_states
from tetrisai.guideline import Player, State, perft
from tetrisai.guideline.cold_clear import WEIGHT_NAMES


@pytest.mark.parametrize("piece", naive.PIECES)
def test_placements_on_stacks_of_every_height(piece):
    chance, spins = Random(piece), Counter()
    for height in [*range(41), *range(14, 29)] * (4 if piece == "T" else 1):
        state = State(ragged(chance, height), piece)
        moves, cells = state.moves(), naive.board_of(state)
        assert sorted((m.cells, m.spin) for m in moves) == sorted(naive.placements(cells, piece))
        for move in moves[::5]:
            assert (naive.board_of(move.state), move.lines) == naive.lock(cells, move.cells)
        spins.update(move.spin for move in moves)
    assert len(spins) == (3 if piece == "T" else 1)


@pytest.mark.parametrize("height", [3, 18, 30])
def test_perft_counts_the_paths(height):
    def paths(cells, queue):
        found = naive.placements(cells, queue[0])
        return sum(paths(naive.lock(cells, c)[0], queue[1:]) if queue[1:] else 1 for c, _ in found)

    start = ragged(Random(height), height)
    assert perft(start, "IT") == paths(naive.board_of(State(start, "")), "IT") > 0


def test_features():
    player, chance, seen = Player(), Random(1), Counter()
    two_slots = ["XX--------", "X---XXXXXX", "XX-XXXXXXX", "XXXXXXX-XX", "XXXXXX---X", "XXXXXXX-XX"]
    special = [
        State(board(two_slots), "O", held="T", bag="OT"),
        State(board(["XXXXXX----"]), "I", combo=4, back_to_back=True),
    ]
    for state in [*special, *played_states(1, 150), *ragged_states(2, range(41), pieces=2)]:
        moves = sorted(state.moves(), key=lambda move: (move.lines, move.spin != "none"))
        for move in moves[-2:] + chance.sample(moves, min(len(moves), 2)):
            reward, value = naive.features_of(state, move)
            expected = {name: reward[name] + value[name] for name in WEIGHT_NAMES}
            assert player.features(state, move) == expected, (state.board, move)
            seen.update(reward + value)
    rare = {"mini_spin_clears_2", "spin_clears_3", "tslot_3"}
    assert seen.keys() >= set(WEIGHT_NAMES) - rare


@pytest.mark.parametrize(("beam", "previews", "hold"), [(1, 5, True), (3, 3, True), (9, 2, False)])
def test_the_search_finds_the_same_path(beam, previews, hold):
    chance = Random(beam)
    for state in [*played_states(beam, 24)[::6], *ragged_states(beam, [17, 20, 30], pieces=6)]:
        weights = {name: w + chance.gauss(0, 0.1) for name, w in Player().weights.items()}
        player = Player(beam=beam, previews=previews, hold=hold, weights=weights)
        score, first = naive.beam_search(state.seen(previews), weights, beam, hold)
        move = player.choose(state)
        assert (move and move.placement) == (first and first.placement)
        if move:
            assert player._searcher().beam.worth == pytest.approx(score)
