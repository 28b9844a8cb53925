"""The metrics, the settings, and a whole run."""

import json
import subprocess
import sys

import pytest

import experiments
from experiments.config import load
from tetrisai import InputError
from tetrisai.guideline import Player

RECKLESS = {"weights": {"height": 50, "height_upper_half": 0, "height_upper_quarter": 0}}


def problem_of(measure=None, **settings):
    config = {"problem": {"game": "guideline", "beam": 2, **settings}, "measure": measure or {}}
    return load(config).plan.problem


def played(problem, changes=None, size=1000, seed=1):
    sums = problem.play(problem.candidate(changes or {}), "count", seed, size).sums
    return sums[problem.metric.numerator] / sums[problem.metric.denominator], sums


@pytest.mark.parametrize("metric", ["attack_per_piece", "dig_pieces", "points"])
def test_a_loss_forfeits_the_rest_of_its_game(metric):
    problem = problem_of({"metric": metric, "max_pieces": 500})
    (good, _), (bad, sums) = played(problem), played(problem, RECKLESS)
    assert (sums["games"], sums["lost_games"], sums["turns"]) == (2, 2, 1000)
    assert sums["pieces"] < 200
    assert (good > bad) == problem.metric.higher_is_better


def test_short_blocks_do_not_favour_the_safe_start_of_a_game():
    problem = problem_of({"metric": "pieces_per_game"}, garbage_rate=1)
    blocks = [played(problem, size=10, seed=seed)[1] for seed in range(200)]
    estimate = sum(b["pieces"] for b in blocks) / sum(b["lost_games"] for b in blocks)
    player = Player(beam=2)
    counted = sum(player.play(seed=seed, garbage_rate=1).pieces for seed in range(200)) / 200
    assert estimate == pytest.approx(counted, rel=0.12)


def test_a_player_draws_every_pair_with_itself_and_beats_a_weaker_one():
    problem = problem_of({"metric": "wins"})
    share, sums = played(problem)
    assert share == 0.5 and sums["games"] == 2 * sums["pairs"] == 2 * sums["wins"]
    assert played(problem, {"beam": 16})[0] > 0.6 > 0.3 > played(problem, {"previews": 0})[0]
    assert played(problem_of({"max_pieces": 5}, opponent=RECKLESS), size=10)[1]["draws"] == 2


def test_the_presets_beat_cold_clear_at_what_they_were_tuned_for():
    """So few games show a lead, but not its size: the difference in attack has an error of 0.01."""
    attack, duels = problem_of(beam=16), problem_of({"metric": "wins"}, beam=16)
    usual, _ = played(attack, size=5000)
    assert played(attack, {"evaluator": "guideline-attack"}, 5000)[0] > usual + 0.02 > 0.74
    assert played(duels, {"evaluator": "guideline-versus"}, 5000)[0] > 0.5


def test_an_opponent_that_is_a_preset_searches_as_the_baseline_does():
    problem = problem_of(opponent="cold-clear-2", previews=3)
    assert problem.metric.elo
    assert problem.game["opponent"] == problem.baseline.settings


def test_a_replay_shows_hold_spins_and_both_sides():
    alone = problem_of(beam=8)
    assert any("T-spin double" in text for text in alone.replay(alone.baseline, 1).captions)
    duel = problem_of({"metric": "wins"})
    replay = duel.replay(duel.baseline, 1)
    assert len(replay.frames[0][0]) == 21
    assert "hold: none" in replay.captions[0] and "lost" in replay.captions[-1]


@pytest.mark.parametrize(
    ("settings", "measure", "message"),
    [
        ({}, {"metric": "pieces_per_game"}, "set a garbage_rate"),
        ({"opponent": "cold-clear-2"}, {"metric": "points"}, "only 'metric: wins'"),
        ({"garbage_rate": 0.5}, {"metric": "dig_pieces"}, "its own garbage"),
        ({"evaluator": "bcts"}, {}, "unknown evaluator of the guideline game"),
        ({"opponent": {"weights": {"hole": 1}}}, {}, "did you mean 'holes'"),
        ({"weights": {"holes": "many"}}, {}, "expected a number"),
        ({"beam": 2000}, {}, "at most 1,024"),
    ],
)
def test_bad_settings_are_named(settings, measure, message):
    with pytest.raises(InputError, match=message):
        problem_of(measure, **settings)


def test_the_settings_of_the_search_are_parameters_too():
    search = {"method": "grid", "parameters": {"beam": [1, 4], "hold": [False], "previews": [2]}}
    plan = load({"problem": {"game": "guideline"}, "search": search}).plan
    tried = [c.settings for c in plan.candidates.values()]
    expected = [(16, True, 5), (1, False, 2), (4, False, 2)]
    assert [(each["beam"], each["hold"], each["previews"]) for each in tried] == expected


def test_checking_a_config_imports_no_numba():
    code = (
        "import sys; from experiments.config import load;"
        "load({'problem': {'game': 'guideline'}}); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_run_proves_a_gain_and_saves_a_player_in_both_formats(tmp_path):
    config = {
        "problem": {"game": "guideline", "beam": 2, "weights": {"spin_clears": [0, 0, -9, 0]}},
        "measure": {"pieces": 1600, "block_pieces": 200, "max_pieces": 200},
        "search": {"parameters": {"spin_clears_2": [4]}},
    }
    run = experiments.run(config, out=tmp_path, backend="inline", progress=False)
    assert run.verdict.significant
    winner = Player(beam=2, weights={"spin_clears": [0, 0, 4, 0]})
    assert Player(tmp_path / "best.yaml").strategy == winner.strategy
    assert Player(f"{tmp_path}:baseline").weights["spin_clears_2"] == -9
    assert Player(tmp_path / "best.json").weights == winner.weights
    exported = json.loads((tmp_path / "best.json").read_text())["freestyle_weights"]
    assert exported["spin_clears"] == [0, 0, 4, 0] and exported["softdrop"] == 0
    assert "T-spin" in (tmp_path / "report.html").read_text("utf-8")
