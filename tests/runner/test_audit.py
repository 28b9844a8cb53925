"""Stored work is reused only if it still comes out the same, and no proven answer is lost."""

import os
import random
import signal
from pathlib import Path

import pytest
import yaml

import experiments
from experiments.core.problem import Played
from tests.runner.helpers import SWEEP, snapshot
from tests.toy import Toy
from tetrisai import InputError

QUIET = {"backend": "inline", "progress": False}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GOAL", "2")


def bowl(weights, seed):
    return -((weights["x"] - float(os.environ["GOAL"])) ** 2) + random.Random(seed).random()


def sweep(function, values=(2, 9), **measure):
    config = {
        "problem": {"function": function, "weights": {"x": 5}},
        "measure": {"games": 8, **measure},
        "search": {"parameters": {"x": list(values)}},
    }
    return experiments.run(config, out="run", **QUIET)


@pytest.mark.parametrize("extended", [False, True])
def test_a_change_that_only_the_winner_feels_is_noticed(run_toy, monkeypatch, extended):
    before = snapshot(folder := run_toy(SWEEP).path)
    play = Toy.play

    def changed(toy, candidate, *block):
        sums = play(toy, candidate, *block).sums
        return Played({**sums, "lines": sums["lines"] - (candidate.weights["a"] == 2)})

    monkeypatch.setattr(Toy, "play", changed)
    with pytest.raises(InputError, match=r"the engine has changed since .* now scores"):
        run_toy(
            SWEEP
            | {
                "parameters": SWEEP["parameters"] | {"idle": [3]}
                if extended
                else SWEEP["parameters"]
            }
        )
    assert extended or snapshot(folder) == before


def test_tune_starts_afresh_after_a_change_that_no_analysis_sees_and_can_go_back(monkeypatch):
    runs = []
    for goal in ("2", "9", "2"):
        monkeypatch.setenv("GOAL", goal)
        runs.append(experiments.tune(bowl, {"x": (0.0, 10.0)}, budget=60, **QUIET))
        assert runs[-1].best_weights["x"] == pytest.approx(float(goal), abs=1)
    assert runs[0].path == runs[2].path != runs[1].path


def test_a_function_that_never_repeats_itself_resumes_until_it_changes(monkeypatch):
    def timing(weights, seed):
        noise = random.SystemRandom().gauss(0, 0.01)
        return (bowl(weights, 0) + noise) * float(os.environ.get("LOAD", "1"))

    first = sweep(timing)
    monkeypatch.setenv("LOAD", "1.3")
    assert sweep(timing).verdict == first.verdict
    monkeypatch.setenv("GOAL", "9")
    with pytest.raises(InputError, match="the best rival's gain was"):
        sweep(timing)


@pytest.mark.parametrize(
    ("values", "figure"), [([9], "best rival's gain"), ([5], "baseline's score")]
)
def test_it_is_checked_even_if_the_baseline_leads_or_is_alone(monkeypatch, values, figure):
    def timing(weights, seed):
        return bowl(weights, 0) + random.SystemRandom().gauss(0, 0.01)

    assert sweep(timing, values).verdict.leader == "baseline"
    monkeypatch.setenv("GOAL", "20")
    with pytest.raises(InputError, match=f"the {figure} was"):
        sweep(timing, values)


def test_a_pause_while_a_finished_run_is_checked_leaves_it_finished(run_toy, monkeypatch):
    before, play = snapshot(folder := run_toy(SWEEP).path), Toy.play
    monkeypatch.setattr(Toy, "play", lambda *of: signal.raise_signal(signal.SIGTERM) or play(*of))
    with pytest.raises(SystemExit, match="75"):
        run_toy(SWEEP)
    assert snapshot(folder) == before


def test_a_failure_that_has_healed_is_tried_again():
    def needs_a_server(weights, seed):
        if weights["x"] == 2 and not Path("up").exists():
            raise ConnectionError("no server")
        return bowl(weights, seed)

    assert sweep(needs_a_server).best_weights == {"x": 5}
    Path("up").touch()
    for _ in range(2):
        run = sweep(needs_a_server)
        assert (run.best_weights, "failure" in run.candidates) == ({"x": 2}, False)


def test_an_edited_search_keeps_the_proven_answer(run_toy):
    first = run_toy(SWEEP)
    for values in ([1.5], [1.01], [0]):
        run_toy({"parameters": {"a": values}})
    kept = sorted(first.path.glob("earlier/*"))
    answers = [
        yaml.safe_load((folder / "best.yaml").read_text())["weights"]["a"] for folder in kept
    ]
    assert answers == [2, 1.5]
    assert (
        run_toy(yaml.safe_load((kept[0] / "config.yaml").read_text())["search"]).verdict
        == first.verdict
    )


def test_no_copy_of_a_private_command_is_open_to_others():
    for values in ("[2]", "[3]"):
        (config := Path("my.yaml")).write_text(
            f"problem: {{command: 'echo hunter2 {{x}}', weights: {{x: 1}}}}\n"
            f"measure: {{games: 2, confirm_games: 4}}\nsearch: {{parameters: {{x: {values}}}}}"
        )
        config.chmod(0o600)
        experiments.run(config, out="run", **QUIET)
    copies = [p for p in Path("run").rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]
    assert {(p.name, p.stat().st_mode & 0o077) for p in copies} == {
        ("config.yaml", 0),
        ("manifest.json", 0),
    }
    assert len(copies) == 3


def test_another_space_gets_another_folder_and_another_budget_does_not():
    wide, narrow, longer = (
        experiments.tune(bowl, {"x": bounds}, budget=budget, **QUIET)
        for bounds, budget in [((0.0, 10.0), 40), ((4.0, 6.0), 40), ((0.0, 10.0), 50)]
    )
    assert wide.path == longer.path != narrow.path


def test_candidates_take_turns_and_blocks_have_the_seeds_of_their_calls():
    def logged(weights, seed):
        with Path("calls").open("a") as calls:
            calls.write(f"{weights['x']} {seed}\n")
        return bowl(weights, seed)

    blocks = sweep(logged, [2]).blocks
    calls = [tuple(map(int, line.split())) for line in Path("calls").read_text().splitlines()]
    assert {seed for _, seed in calls} == set(blocks["seed"])
    fresh = set(blocks["seed"][blocks["stage"] == "confirm"])
    xs, seeds = zip(*(call for call in calls if call[1] in fresh), strict=True)
    assert seeds[::2] == seeds[1::2]
    assert 20 < xs[::2].count(2) < 44  # of 64, so neither always comes first


def test_sigterm_while_the_answer_is_written_still_ends_the_script(run_toy, monkeypatch):
    monkeypatch.setattr(Toy, "replay", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="75"):
        run_toy(SWEEP)
    assert experiments.load("run").state == "finished"


def test_where_time_may_matter_a_new_candidate_meets_the_others_afresh():
    def warming_up(weights, seed):
        with Path("calls").open("ab") as calls:
            calls.write(b".")
            return calls.tell() + 20 * (weights["x"] == 2) + random.SystemRandom().gauss(0, 1)

    # A rival leads. The baseline alone would be audited by its score, which has drifted too far.
    assert sweep(warming_up, [2]).verdict.leader == "x=2"
    run = sweep(warming_up, [2, 9])
    differences = dict(zip(run.candidates["name"], run.candidates["difference"], strict=True))
    expected = {"baseline": 0, "x=2": 20, "x=9": 0}
    assert differences == pytest.approx(expected, abs=3)  # where 200 calls have passed


def test_a_holder_on_another_node_is_refused_though_the_lock_is_free(run_toy, monkeypatch):
    folder = run_toy().path
    (folder / ".holder").write_text("process 7 on another-node, since today")
    monkeypatch.setattr("experiments.store.lock._WATCHING", 0.2)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="in use by process 7"):
        patch.setattr("time.sleep", lambda _: (folder / "status.json").write_text("{}"))
        run_toy()
    assert run_toy().state == "finished"  # it has died, and writes no more
