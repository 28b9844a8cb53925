"""The environment plays the game that the naive twin and the players play."""

import random

import numpy as np
import pytest

from tests.game import naive
from tests.game.cases import feature_names, random_board, random_size
from tests.game.naive_evaluators import MOVE_FEATURES, board_features
from tetrisai import Board, InputError, Player
from tetrisai.env import VectorEnv

RULES = [(name, False) for name in naive.RULES] + [(name, True) for name in naive.OFFSETS]


def cells(rows):
    return [[int(cell == "X") for cell in row] for row in rows]


def naive_actions(rules, rows, piece):
    """The placements, by their numbers."""
    numbered = {}
    for move in rules.placements(rows, naive.PIECES[piece]):
        number = move.rotation * len(rows[0]) + move.x
        numbered[number * len(rows) + move.y if rules.sliding else number] = move
    return numbered


def assert_shows(seen, rows, actions, names):
    assert seen["board"].tolist() == cells(rows)
    assert np.flatnonzero(seen["action_mask"]).tolist() == list(actions)
    for action, move in actions.items():
        features = board_features(move.board, len(rows))
        features |= {name: getattr(move, name) for name in MOVE_FEATURES}
        assert seen["features"][action].tolist() == [features[name] for name in names]
        assert seen["afterstates"][action].tolist() == cells(move.board)
    masked = ~seen["action_mask"]
    assert not seen["features"][masked].any() and not seen["afterstates"][masked].any()


@pytest.mark.parametrize(("name", "sliding"), RULES)
def test_every_step_is_the_naive_one(name, sliding):
    rng, losses, cleared = random.Random(f"{name} {sliding}"), 0, 0
    for size in [(4, 5), (rng.randint(17, 24), 6), *(random_size(rng) for _ in range(3))]:
        rules = naive.Rules(name, sliding, rng.choice(["clockwise", "anticlockwise"]))
        start = random_board(rng, *size)
        while not all(rules.placements(start, piece) for piece in naive.PIECES):
            with pytest.raises(InputError, match="lost before its first move"):
                VectorEnv(1, Board.from_text(start), rules=name, sliding=sliding)
            start = random_board(rng, *size)
        names = rng.sample(feature_names(size[0]), rng.choice([1, 9, 15 + 2 * size[0] - 1]))
        game = {"rules": name, "sliding": sliding, "turning": rules.turning}
        env = VectorEnv(2, Board.from_text(start), **game, features=names, afterstates=True)

        seen, _ = env.reset(seed=rng.randrange(100))
        boards, lost = [start, start], [False, False]
        for _ in range(10):
            assert seen in env.observation_space
            chosen, lines = [-7, -7], [0, 0]  # a lost board's action is ignored
            for i, rows in enumerate(boards):
                actions = naive_actions(rules, rows, seen["piece"][i])
                assert_shows({key: seen[key][i] for key in seen}, rows, actions, names)
                assert lost[i] == (not actions)
                boards[i] = start
                if actions:
                    chosen[i] = max(actions, key=lambda a: actions[a].lines + 1.5 * rng.random())
                    boards[i], lines[i] = actions[chosen[i]].board, actions[chosen[i]].lines
            seen, rewards, lost, truncated, _ = env.step(chosen)
            assert rewards.tolist() == lines and not truncated.any()
            losses, cleared = losses + lost.sum(), cleared + sum(lines)
    assert losses and cleared


def greedy(seen, preset):
    """The preset's moves: the first of those that tie for the best."""
    weights = np.array(list(Player(preset).evaluator.weights.values()))
    values = np.where(seen["action_mask"], seen["features"] @ weights, -np.inf)
    return (values >= values.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1)


@pytest.mark.parametrize("generator", ["uniform", "bag", "sz", "lcg"])
@pytest.mark.parametrize(("preset", "rules", "known"), [("lee", "drop", 1), ("dt10", "basic", 3)])
def test_a_presets_weights_play_the_presets_game(generator, preset, rules, known):
    game = {"rules": rules, "known_pieces": known}
    env = VectorEnv(3, "10x8", **game, generator=generator, features=preset)
    player = Player(preset, **game, depth=1)
    sessions = {i: player.start(Board(10, 8), generator=generator, seed=5 + i) for i in range(3)}
    (seen, _), lines = env.reset(seed=5), np.zeros(3)
    for _ in range(150):
        for i, session in sessions.items():
            upcoming = [seen["piece"][i], *(seen["preview"][i] if known > 1 else [])]
            assert "".join(naive.PIECES[piece] for piece in upcoming) == session.upcoming
            assert (seen["board"][i] == session.game.board.to_array()).all()
            assert lines[i] == session.game.lines
            session.advance()
            assert session.game.over == (not seen["action_mask"][i].any())
        sessions = {i: session for i, session in sessions.items() if not session.game.over}
        seen, cleared, *_ = env.step(greedy(seen, preset))
        lines += cleared
    assert lines.all()


def test_dt10_scores_its_published_5000_lines():
    env = VectorEnv(128, "10x10", features="dt10")
    (seen, _), lines, losses = env.reset(seed=0), 0, 0
    while losses < 150:
        seen, cleared, lost, *_ = env.step(greedy(seen, "dt10"))
        lines, losses = lines + cleared.sum(), losses + lost.sum()
    assert lines / losses == pytest.approx(5000, rel=0.2)  # 2.5 standard errors
