"""What a later release may change, without stranding the runs that are stored."""

import logging
from dataclasses import replace

import pytest

import experiments
from experiments.core.problem import Played
from experiments.core.sections import Integer
from experiments.search.optimisers import OPTIMISERS
from experiments.search.settings import SEARCHES, CmaEs
from tests.runner.helpers import SEARCHES as CONFIGS
from tests.runner.helpers import SWEEP, assert_same_search, assert_same_tables
from tests.toy import METRICS, Toy
from tetrisai.errors import InputError


def test_a_new_setting_makes_no_difference_until_it_is_set(run_toy, monkeypatch, played):
    class Newer(CmaEs):
        restarts: Integer = 0

    first = run_toy(CONFIGS["cma_es"])
    played.clear()
    monkeypatch.setitem(SEARCHES, "cma_es", Newer)
    monkeypatch.setitem(OPTIMISERS, Newer, OPTIMISERS[CmaEs])
    with pytest.raises(InputError, match=r"search\.restarts: was not set, now 2"):
        run_toy(CONFIGS["cma_es"] | {"restarts": 2})
    assert run_toy(CONFIGS["cma_es"]).verdict == first.verdict
    assert played == []


def test_a_key_left_open_keeps_its_stored_value(run_toy, played, caplog):
    caplog.set_level(logging.INFO)
    search = {"method": "cma_es", "parameters": ["a"]}
    first = run_toy(search | {"population": 4, "generations": 2}, measure={"block_pieces": 8000})
    played.clear()
    assert run_toy(search).verdict == first.verdict
    assert played == []
    assert "leaves measure.block_pieces open, so it stays 8000" in caplog.text


@pytest.mark.parametrize(
    "given", [{"seed": 2}, {"problem": {"peak": 50}}, {"measure": {"metric": "filled_cells"}}]
)
def test_what_is_asked_is_never_taken_from_the_folder(run_toy, given):
    run_toy(**given)
    with pytest.raises(InputError, match="holds a different experiment"):
        run_toy()


def test_a_new_sum_is_missing_from_old_blocks_and_changes_nothing(run_toy, monkeypatch):
    expected = run_toy(SWEEP, out="fresh")
    old = run_toy(SWEEP, measure={"pieces": 4000})
    play = Toy.play

    def newer(*given):
        played = play(*given)
        return Played({"spins": 1, **played.sums}, played.histogram)

    monkeypatch.setattr(Toy, "play", newer)
    for run in (run_toy(SWEEP), run_toy(SWEEP)):
        assert run.candidates["score"].equals(expected.candidates["score"])
        assert run.blocks["spins"].isna().sum() == len(
            old.blocks.merge(run.blocks.drop(columns="spins"))
        )


@pytest.mark.parametrize("search", ["sweep", "cma_es"])
def test_a_changed_estimator_plays_anew_and_deletes_nothing(
    run_toy, monkeypatch, played, caplog, search
):
    old = run_toy(CONFIGS[search])
    with monkeypatch.context() as patch:
        play = Toy.play
        better = replace(
            METRICS["lines_per_game"], methods=dict.fromkeys(["count", "splitting"], "better")
        )
        patch.setitem(METRICS, "lines_per_game", better)
        patch.setattr(Toy, "play", lambda toy, c, e, seed, size: play(toy, c, e, seed + 1, size))
        assert_same_search(run_toy(CONFIGS[search]), run_toy(CONFIGS[search], out="fresh"))
        assert "an earlier method of count" in caplog.text
        assert set(experiments.load(old.path).blocks["method"]) == {"better"}
    played.clear()
    assert_same_tables(run_toy(CONFIGS[search]), old)
    assert played == []
