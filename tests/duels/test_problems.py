import pickle
import subprocess
import sys
from collections import Counter
from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest

import experiments
from experiments.config import load
from experiments.core.problem import Noise
from experiments.duels.engines.position import legal_moves
from experiments.duels.games import CONNECT_FOUR, GAMES
from experiments.duels.players import level, load_computer
from experiments.problems.duels import VARIETY
from tests.duels.positions import after_columns, play_out
from tests.scores import intervals, summarise
from tetrisai.errors import InputError


def problem_of(game="connect-four", measure=None, **settings):
    return load({"problem": {"game": game, **settings}, "measure": measure}).plan.problem


def interval_of(problem, blocks):
    estimates = summarise(
        pd.DataFrame(blocks), [Noise.MEAN] * (blocks[-1]["request"] + 1), problem.metric
    )
    return intervals(estimates, problem.metric)


@pytest.mark.parametrize("game", GAMES)
def test_a_player_scores_exactly_a_half_against_itself(game):
    problem = problem_of(game, depth=2)
    sums = problem.play(problem.baseline, "count", 5, 10).sums
    assert (sums["games"], sums["pairs"], sums["pair_scores"]) == (10, 5, 2.5)
    assert sums["wins"] == sums["defeats"] > 0


@pytest.mark.parametrize("game", GAMES)
def test_a_block_is_a_pure_function_of_its_seed(game):
    problem = problem_of(game, depth=2, opponent="easy")
    copy = pickle.loads(pickle.dumps(problem))
    sums = problem.play(problem.baseline, "count", 2**63 - 1, 10).sums
    assert sums == copy.play(copy.baseline, "count", 2**63 - 1, 10).sums
    assert sums != problem.play(problem.baseline, "count", 1, 10).sums
    assert sums["wins"] >= 8


def test_intervals_cover_the_truth_even_where_openings_repeat():
    """With 49 openings the true score can be counted, and 40 pairs repeat a third of theirs."""
    problem = problem_of(depth=2, opening_plies=2, measure={"games": 8, "block_games": 8})
    candidate = problem.with_weights(problem.baseline, {"centre": 3})
    players = [problem._computer(each) for each in (candidate, problem.baseline)]
    pairs = [
        np.mean([1 + sign * play_out(opening, players[::sign], Random())[0] for sign in (1, -1)])
        / 2
        for opening in map(after_columns, product(range(7), repeat=2))
    ]
    runs, blocks = 200, 10
    sums = [problem.play(candidate, "count", seed, 8).sums for seed in range(runs * blocks)]
    found = interval_of(problem, [{"request": n // blocks, **row} for n, row in enumerate(sums)])
    assert ((found.low <= np.mean(pairs)) & (np.mean(pairs) <= found.high)).mean() >= 0.93
    # A score varies as the mean of 40 independent pairs does.
    assert found.score.std() == pytest.approx(np.std(pairs) / np.sqrt(40), rel=0.15)


def test_a_clean_sweep_is_bounded_by_its_pairs_and_not_by_its_games():
    problem = problem_of(depth=4, opponent="easy", opening_plies=8)
    sums = [problem.play(problem.baseline, "count", seed, 4).sums for seed in range(4)]
    found = interval_of(problem, [{"request": 0, **row} for row in sums])
    assert found.score[0] == 1
    assert found.low[0] <= 0.025 ** (1 / 8)  # Clopper and Pearson's bound for 8 of 8


@pytest.mark.parametrize("key", ["games", "confirm_games"])
def test_a_budget_that_would_wear_out_the_openings_is_refused(key):
    measure = {"games": 54, "block_games": 2}
    problem_of(opening_plies=3, measure=measure)
    with pytest.raises(InputError, match="repeat too often in 686 games; set opening_plies to 6"):
        problem_of(opening_plies=3, measure=measure | {key: 686})


@pytest.mark.parametrize("plies", [2, 5, 10])
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_openings_are_open_and_as_varied_as_is_assumed(game, plies):
    chance, draws = Random(plies), 4_000 if game is CONNECT_FOUR else 300
    openings = Counter(game.opening(plies, chance)[1] for _ in range(draws))
    repeats = sum(number * (number - 1) for number in openings.values())
    assert repeats / (draws * (draws - 1)) < VARIETY**-plies
    for position in list(openings)[:100]:
        assert min(position.after(move).moves() for move in legal_moves(position)) > 0


def test_the_opponent_is_the_baseline_unless_it_is_named():
    def opponent(**settings):
        found = problem_of(depth=3, weights={"two": 7}, **settings).game["opponent"]
        return found["search"], found["depth"], found["weights"]["two"]

    assert opponent() == ("alpha-beta", 3, 7)
    assert opponent(opponent={"depth": 1}) == ("alpha-beta", 1, 7)
    assert opponent(opponent="Blog") == ("blog", 5, 1)
    assert opponent(opponent={"evaluator": "blog", "depth": 2}) == ("blog", 2, 1)


def test_equal_players_share_a_digest_and_others_a_different_fingerprint():
    problem = problem_of(depth=2)
    listed = problem.candidate({"Weights": {"TWO": "300"}})
    assert listed.digest == problem.with_weights(problem.baseline, {"two": 300, "one": -0.0}).digest
    candidates = [problem.baseline, listed, problem.candidate({"evaluator": "blog"}), listed]
    assert len({problem.fingerprint(candidate) for candidate in candidates}) == 3


@pytest.mark.parametrize("game", GAMES)
def test_a_replay_shows_a_whole_game(game):
    problem = problem_of(game, depth=2)
    replay = problem.replay(problem.baseline, 3)
    assert replay.frames[0] == GAMES[game].rows(GAMES[game].start, 0)
    assert len(replay.frames) == len(replay.captions) > 11
    assert "won as" in replay.captions[-1] or "drawn" in replay.captions[-1]
    assert set("".join(replay.frames[-1])) <= set(replay.colours)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"problem": {"depth": 0}}, "problem.depth: expected a depth from 1 to 7"),
        ({"problem": {"depth": 8}}, "problem.depth: expected a depth from 1 to 7"),
        ({"problem": {"search": "blog"}}, "problem.search: .* does not play YWF"),
        ({"problem": {"evaluator": "easy", "depth": 2}}, "has no depth"),
        ({"problem": {"evaluator": "gone.yaml"}}, "problem.evaluator: cannot read"),
        ({"problem": {"weights": {"corner": 1}}}, "weights.corner: .* did you mean 'corners'"),
        ({"problem": {"weights": {"edges": 1e7}}}, "weights.edges: expected at most 1,000,000"),
        ({"problem": {"opponent": "hardd"}}, "problem.opponent.* did you mean 'hard'"),
        ({"measure": {"block_games": 5}}, "block_games: expected an even number"),
        ({"search": {"parameters": ["mobilty"]}}, "did you mean 'mobility'"),
        ({"problem": {"evaluator": "easy"}, "search": {"parameters": ["*"]}}, "uses no weights"),
        ({"search": {"candidates": {"a": {"opponent": "easy"}}}}, "a.opponent: unknown key"),
    ],
)
def test_a_wrong_config_names_its_fault(config, message):
    with pytest.raises(InputError, match=message):
        load({**config, "problem": {"game": "ywf", **config.get("problem", {})}})


def test_checking_the_ready_configs_imports_no_numba():
    code = """
import sys, experiments.config
for name in ("connect-four", "ywf"):
    experiments.config.load(name)
print(*{"numba", "ray"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


@pytest.mark.parametrize(
    ("game", "games"), [("connect-four", 2_000), ("ywf", 600)], ids=["connect-four", "ywf"]
)
def test_a_ready_config_finds_a_gain_at_a_small_depth(game, games, tmp_path):
    smaller = {"problem.depth": 2, "search.budget": games}
    run = experiments.run(
        game,
        out=tmp_path,
        backend="inline",
        overrides=smaller,
        progress=False,
    )
    assert run.verdict.significant
    best = load_computer(GAMES[game], "best.yaml", tmp_path)
    assert (best.search, best.depth) == ("alpha-beta", 2)
    assert best.weights != level(GAMES[game]).weights
    row = run.candidates.set_index("name").loc[run.verdict.best]
    assert best.plain()["weights"] == row[list(best.game.weights)].to_dict()
    again = problem_of(game, evaluator=str(tmp_path / "best.yaml"))
    assert again.baseline.digest == row["digest"]
    assert "Elo" in (tmp_path / "report.html").read_text()


def test_an_extended_run_equals_a_fresh_one(tmp_path):
    def run(folder, games):
        config = {
            "problem": {"game": "connect-four", "depth": 2},
            "measure": {"games": games, "confirm_games": 80},
            "search": {
                "candidates": {"central": {"weights": {"centre": 3}}, "easy": {"evaluator": "easy"}}
            },
        }
        return experiments.run(config, out=tmp_path / folder, backend="inline", progress=False)

    run("extended", 80)
    pd.testing.assert_frame_equal(run("extended", 320).candidates, run("fresh", 320).candidates)
