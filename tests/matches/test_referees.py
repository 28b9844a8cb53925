"""Functions and commands as referees, in whole runs."""

import shlex
import sys
from pathlib import Path
from random import Random

import pytest

import experiments
from experiments.config import load, ready
from experiments.problems.own.results import Result
from tests.own.conftest import here, sweep  # noqa: F401
from tetrisai.errors import InputError, RunError

REFEREE = """
import json, random, sys
first, second = json.load(open(sys.argv[2]))["x"], float(sys.argv[3])
won = first - second + random.Random(int(sys.argv[1])).gauss(0, 1) > 0
print("Finished game 1 (A vs B):", "1-0" if won else "0-1", "{after 57 moves}")
"""


def play(first, second, seed):
    return float(first["x"] - second["x"] + Random(seed).gauss(0, 1) > 0)


def match(function, **more):
    return {"game": "match", "function": function, "weights": {"x": 0.0}, **more}


def patch(x):
    return {"candidates": {"patch": {"weights": {"x": x}}}}


@pytest.fixture
def run(sweep):  # noqa: F811
    return sweep


def test_a_command_plays_as_the_same_function_does(run):
    Path("referee.py").write_text(REFEREE)
    command = [sys.executable, "-S", "referee.py", "{seed}", "{first_file}", "{second.x}"]
    ours = run(match(None, command=command), patch(1.0), "command", confirm_games=8)
    theirs = run(match(play), patch(1.0), "function", confirm_games=8)
    assert ours.blocks.drop(columns="name").equals(theirs.blocks.drop(columns="name"))
    assert ours.blocks.query("name == 'baseline'")["pairs_2"].eq(1).all()


@pytest.mark.parametrize(
    ("output", "points"),
    [
        ("0.5\n", 0.5),
        ("1.e4 e5\r\n1/2-1/2\r\n", 0.5),
        ('[Result "0-1"]', 0),
        ("1–0", 1),
        ("0 - 1", 0),
        ("½-½", 0.5),
        ("Result = 1.0", 1),
        ("result: 1-0 (mate in 31)", 1),
        ('{"score": 0, "plies": 1}', 0),
    ],
)
def test_a_result_is_read_as_referees_print_it(output, points):
    assert Result("score", ()).of_output(output) == {"total": points}


@pytest.mark.parametrize(
    "output", ["0-1\nElapsed 1 s", "1-0\nerrors: 0", "1. e4 *", "Score: 1 - 0 - 0 [1.000] 1", ""]
)
def test_no_other_number_is_taken_for_a_result(output):
    with pytest.raises(InputError, match="and not with the first side's points"):
        Result("score", ()).of_output(output)


def test_a_pattern_picks_the_result_from_an_earlier_line():
    output = "Finished game 1 (A vs B): 1/2-1/2 {Draw}\nScore of A vs B: 0 - 0 - 1\nFinished match"
    assert Result("score", (), "B): {}").of_output(output) == {"total": 0.5}


def test_a_winner_of_an_sprt_can_be_explained(run):
    won = run(match(play, weights={"x": 0.0, "y": 0.0}), {"budget": 400}, sprt=[0, 50], games=400)
    explained = experiments.explain(won, on="opponent.weights.x=0.5", backend="inline")
    assert explained.ablation.set_index("parameter")["keep"]["x"]
    assert explained.transfer["significant"].all()


def test_a_loss_written_as_minus_one_ends_the_run(run):
    with pytest.raises(RunError, match=r"gave -1 for a game; expected the first side's points"):
        run(match(lambda first, second, seed: 2 * play(first, second, seed) - 1), patch(1.0))


def test_an_sprt_stops_at_the_same_game_on_any_workers_and_after_an_extension(run):
    assert run(match(play), patch(0.2), sprt=[0, 20], games=20).verdict.sprt.decision is None
    extended = run(match(play), patch(0.2), sprt=[0, 20], games=4000)
    config = {"problem": match(play), "measure": {"sprt": [0, 20]}, "search": patch(0.2)}
    fresh = experiments.run(config, out="fresh", backend="processes", workers=2, progress=False)
    assert fresh.verdict.sprt.decision == "H1"
    assert fresh.verdict.sprt == extended.verdict.sprt == experiments.load("out").verdict.sprt
    patched = fresh.candidates.set_index("name").loc["patch"]
    assert fresh.difference("patch").low == pytest.approx(patched["low"] - 0.5)


def test_a_pair_that_fails_is_replaced_and_named(run, caplog):
    def fussy(first, second, seed):
        if seed % 32 == 0:
            raise ValueError("no such opening")
        return play(first, second, seed)

    verdict = run(match(fussy), patch(1.0), games=200).verdict
    assert verdict.significant and "A failure ended" in str(verdict.notes)
    assert "no such opening" in caplog.text


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"problem": match(None, command="a {first.x}")},
            r"neither \{second.x\} nor \{second_file",
        ),
        ({"problem": match(None, command="a {x} {weights_file}")}, "place in the command"),
        ({"problem": match(lambda weights, seed: 1)}, r"three arguments, \(first, second, seed\)"),
        ({"problem": match(play, better="lower")}, "first side's points"),
        ({"problem": match(play, instances=[1])}, "let the seed choose"),
        ({"problem": match(play), "measure": {"block_games": 3}}, "an even number"),
        ({"problem": {"game": "guideline"}, "measure": {"sprt": [0, 5]}}, "needs a match"),
        (
            {"problem": {"game": "ywf", "opponent": "easy"}, "measure": {"sprt": [0, 5]}},
            "against the baseline itself",
        ),
    ],
)
def test_a_wrong_config_names_its_fault(config, message):
    with pytest.raises(InputError, match=message):
        load(config)


@pytest.mark.skipif(sys.platform == "win32", reason="the engine is a shell script")
def test_the_uci_referee_names_faulty_engines_and_the_run_goes_on(run):
    pytest.importorskip("chess")
    text = (ready.FOLDER / "uci_referee.py").read_text()
    Path("uci.py").write_text(text.replace("SECONDS = 5", "SECONDS = 1").replace("= 300", "= 12"))
    words = shlex.join([sys.executable, str(Path(__file__).with_name("engine.py"))])
    Path("engine").write_text(f"#!/bin/sh\nexec {words}\n")
    Path("engine").chmod(0o755)
    weights = {"engine": "./engine", "depth": 1, "Fault": "none"}
    problem = {"game": "match", "function": "uci.py:play", "weights": weights, "retries": 0}
    faults = {"crash": "died unexpectedly", "illegal": "a1h8", "hang": "hangs for 1 s"}
    found = run(problem, {"parameters": {"Fault": [*faults, "harmless"]}}, games=2)
    rows = found.candidates.set_index("Fault")
    assert rows["score"]["harmless"] == 0.5
    for fault, said in faults.items():
        assert "./engine as white" in rows["failure"][fault] and said in rows["failure"][fault]
