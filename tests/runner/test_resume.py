import json
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

import experiments
from experiments.store.manifest import FORMAT
from tests.runner.helpers import (
    SEARCHES,
    SWEEP,
    assert_same_results,
    assert_same_search,
    snapshot,
    toy_config,
)
from tests.toy import Toy
from tetrisai.errors import InputError
from tetrisai.inputs import dump_yaml, read_yaml

KEY = ["digest", "stage", "number"]


def refuse_to_start(*_, **__):
    raise InputError("no cluster at this address")


@pytest.mark.parametrize("search", SEARCHES)
def test_a_finished_run_starts_nothing_and_writes_nothing(run_toy, monkeypatch, caplog, search):
    caplog.set_level(logging.INFO)
    first = run_toy(SEARCHES[search])
    before = snapshot(first.path)
    monkeypatch.setattr("experiments.runner.start.open_backend", refuse_to_start)
    assert_same_results(run_toy(SEARCHES[search], backend="ray"), first)
    assert snapshot(first.path) == before
    assert "Nothing to do" in caplog.text


def test_a_comment_changes_nothing_and_the_stored_config_is_the_same_experiment(
    toy_game, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "toy.yaml").write_text(dump_yaml(toy_config()))
    run = experiments.run(path, backend="inline")
    assert run.path == tmp_path / "results" / "toy"
    before = snapshot(run.path)
    path.write_text("# a remark\n" + path.read_text())
    experiments.run("toy.yaml", backend="inline")
    experiments.run(run.path / "config.yaml", backend="inline")
    assert snapshot(run.path) == before


@pytest.mark.parametrize("search", SEARCHES)
def test_a_run_paused_again_and_again_ends_as_one_that_never_was(
    run_toy, run_shuffled, played, search
):
    expected = run_toy(SEARCHES[search], out="undisturbed")
    work = len(played)
    played.clear()
    pauses, limit = 0, 13
    while (run := run_shuffled(SEARCHES[search], time_limit=limit)[0]).state == "paused":
        pauses += 1
    assert pauses >= 2
    assert len(played) == work
    assert_same_results(run, expected)


def test_a_pause_leaves_a_ranking_and_a_leader_but_no_verdict(run_shuffled):
    run, _ = run_shuffled(time_limit=15)
    assert (run.state, run.verdict, run.replay) == ("paused", None, None)
    assert experiments.load(run.path).state == "paused"
    about = read_yaml(run.path / "leader.yaml").data["about"]
    assert about["name"] == run.candidates["name"][0] == "a=2"
    assert "provisional" in about["is"]
    assert not (run.path / "best.yaml").exists()
    assert (run.path / "report.html").read_text() == "<html>paused</html>"


def test_a_limit_shorter_than_the_start_still_gets_something_done(run_toy):
    first, second = (run_toy(SWEEP, time_limit="0.000001s") for _ in range(2))
    assert (first.state, second.state) == ("paused", "paused")
    assert 0 < len(first.blocks) < len(second.blocks)
    assert read_yaml(first.path / "leader.yaml").data["about"]["name"] == "baseline"


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ({"search": SWEEP, "measure": {"pieces": 5000}}, {"search": SWEEP}),
        ({"search": SWEEP | {"parameters": {"a": [0, 1.5]}}}, {"search": SWEEP}),
        ({"search": None}, {"search": SWEEP}),
        ({"search": SEARCHES["cma_es"] | {"generations": 2}}, {"search": SEARCHES["cma_es"]}),
        ({"search": SEARCHES["learn"] | {"fits": 1}}, {"search": SEARCHES["learn"]}),
    ],
    ids=["budget", "candidates", "search", "generations", "fits"],
)
def test_an_extended_run_plays_only_new_work(run_toy, played, small, large):
    fresh = run_toy(**large, out="fresh")
    first = run_toy(**small)
    played.clear()
    extended = run_toy(**large)
    reused = extended.blocks[KEY].merge(first.blocks[KEY])
    assert len(reused) > 0
    assert played.count("play") == len(extended.blocks) - len(reused)
    assert played.count("advance") == len(fresh.curves) - len(first.curves)
    assert_same_search(extended, fresh)
    assert run_toy(**large).verdict == extended.verdict


def test_a_budget_that_rounds_to_the_same_blocks_is_no_extension(run_toy):
    first = run_toy(SWEEP, measure={"pieces": 1500})
    assert run_toy(SWEEP, measure={"pieces": 2000}).verdict == first.verdict


def test_a_smaller_budget_ignores_the_blocks_beyond_it(run_toy, played):
    measure = {"pieces": 3000, "racing": False, "confirm_pieces": 2000}
    fresh = run_toy(SWEEP, measure=measure, out="fresh")
    run_toy(SWEEP, measure=measure | {"pieces": 8000})
    assert_same_search(run_toy(SWEEP, measure=measure), fresh)


def test_a_paused_extension_has_no_winner(run_shuffled):
    run_shuffled(pieces=4000)
    run, _ = run_shuffled(pieces=64_000, time_limit=2)
    assert experiments.load(run.path).verdict is None
    assert not (run.path / "best.yaml").exists()


def test_an_extension_that_cannot_start_costs_nothing(run_toy, monkeypatch):
    before = snapshot(folder := run_toy(SWEEP).path)
    monkeypatch.setattr("experiments.runner.start.open_backend", refuse_to_start)
    with pytest.raises(InputError, match="no cluster"):
        run_toy(SWEEP, measure={"pieces": 64_000})
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"seed": 2}, "seed: was 1, now 2"),
        ({"problem": {"peak": 50}}, "problem.peak: was 100.0, now 50.0"),
        ({"problem": {"weights": {"b": 3}}}, "problem.weights.b: was 1.0, now 3.0"),
        ({"measure": {"block_pieces": 500}}, "measure.block_pieces: was 1000, now 500"),
        ({"measure": {"metric": "filled_cells"}}, "was lines_per_game, now filled_cells"),
    ],
)
def test_a_different_experiment_is_refused_with_the_difference(run_toy, change, difference):
    folder = run_toy().path
    before = snapshot(folder)
    with pytest.raises(InputError, match="holds a different experiment") as refusal:
        run_toy(**change)
    assert difference in str(refusal.value)
    assert snapshot(folder) == before


def test_a_run_that_failed_before_any_result_gives_way_to_another(run_toy, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Toy, "play", lambda *_: 1 / 0)
        run_toy()
    assert run_toy(seed=2).manifest.seed == 2


@pytest.mark.parametrize("name", ["summary.csv", "notes/plan.txt", "manifest.json"])
def test_somebody_elses_folder_is_left_alone(run_toy, tmp_path, name):
    (path := tmp_path / "run" / name).parent.mkdir(parents=True)
    path.write_text('{"name": "mine"}')
    before = sorted(tmp_path.rglob("*")), snapshot(tmp_path)
    with pytest.raises(InputError, match="holds no run"):
        run_toy()
    assert (sorted(tmp_path.rglob("*")), snapshot(tmp_path)) == before


def test_a_folder_with_only_a_jobs_log_is_used(run_toy, tmp_path):
    (log := tmp_path / "run" / "slurm-7.out").parent.mkdir()
    log.write_text("started")
    assert run_toy().state == "finished"
    assert log.read_text() == "started"


@pytest.mark.parametrize("out", ["file", "file/run"])
def test_a_file_is_no_place_for_results(run_toy, tmp_path, out):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match=r"is a file|cannot write"):
        run_toy(out=out)


def test_a_newer_format_is_neither_read_nor_resumed(run_toy):
    folder = run_toy().path
    (folder / "manifest.json").write_text(json.dumps({"format": FORMAT + 1, "all": "new"}))
    before = snapshot(folder)
    for action in (run_toy, lambda: experiments.load(folder)):
        with pytest.raises(
            InputError, match=rf"format {FORMAT + 1}, which is newer .* Upgrade tetrisai"
        ):
            action()
    assert snapshot(folder) == before


def test_a_run_works_off_the_main_thread_and_takes_overrides(run_toy):
    with ThreadPoolExecutor() as pool:
        run = pool.submit(run_toy, progress=True, overrides={"measure.pieces": "2e3"}).result()
    assert run.candidates["pieces"].tolist() == [2000]
