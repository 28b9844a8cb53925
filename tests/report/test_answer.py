"""What a run tells its reader to use, and what it hands to other programs."""

import io
import re
import shutil
from html import unescape
from pathlib import Path

import pytest
from rich.console import Console

import experiments
from experiments.core.seeds import draw_seed
from experiments.report.page import render_report
from experiments.terminal.summary import print_summary
from tests.report.gallery import play
from tests.toy import Toy
from tetrisai.errors import InputError
from tetrisai.inputs import read_yaml
from tetrisai.runs import find_player

RELEASED = Path(__file__).parents[1] / "runner" / "formats" / "1"


def printed(run):
    screen = io.StringIO()
    print_summary(run, Console(file=screen, width=200), whole=True)
    return screen.getvalue()


def test_the_weights_to_use_come_first():
    run = experiments.load(RELEASED / "design")
    opening = printed(run).split("Ranking")[0]
    first_screen = unescape(render_report(run).split("<nav")[0])
    for words in ("Use 'altitude=3'.", "tengstrand-", "altitude=3 (was ", "on fresh seeds"):
        assert words in opening
        assert words in first_screen
    assert "best.yaml" in first_screen
    assert run.best_weights["altitude"] == 3


def test_a_best_value_comes_with_its_own_gain_and_only_the_leaders_is_proven(tmp_path):
    search = {"parameters": {"a": [2], "b": [1], "table_1": [3]}}
    run = play({"problem": {"weights": {"b": 0.3}}, "search": search}, tmp_path)
    rows, scores = run.parameters.set_index("name"), run.candidates.set_index("name")
    assert rows["best"].tolist() == [2, 1, 1]
    assert rows["use"].tolist() == [2, 0.3, 1] == [run.best_weights[name] for name in rows.index]
    assert rows["evidence"].dropna().to_dict() == {"a": "proven", "b": "unproven"}
    assert rows["gain"].dropna().tolist() == [run.verdict.gain, scores["difference"]["b=1"]]
    assert re.search(r"\nb +0.3 +0.3 +1 +\+\d.* to .* +unproven", printed(run))


def test_a_leader_that_fails_on_fresh_seeds_is_marked_worse(tmp_path, monkeypatch):
    def flatter_in_the_search(self, candidate, estimator, seed, size, play=Toy.play):
        searched = seed in {draw_seed(1, "rank", number) for number in range(16)}
        lucky = self.with_weights(candidate, {"a": 2, "b": 1})
        is_lucky = searched and candidate.digest != self.baseline.digest
        return play(self, lucky if is_lucky else candidate, estimator, seed, size)

    monkeypatch.setattr(Toy, "play", flatter_in_the_search)
    search = {"method": "grid", "parameters": {"a": [0.5], "b": [1.5]}}
    run = play({"seed": 1, "search": search}, tmp_path)
    assert run.parameters[["use", "best", "evidence"]].to_numpy().tolist() == [
        [1, 0.5, "worse together"],
        [1, 1.5, "worse together"],
    ]
    assert "Keep the baseline for now." in printed(run)
    assert "Leader's (worse together)" in printed(run)


@pytest.mark.parametrize("kind", ["design", "optimiser", "duel"])
def test_a_difference_is_of_the_two_scores(gallery, kind):
    run = experiments.load(RELEASED / kind) if kind == "design" else gallery(kind)
    scores = run.candidates.set_index("name")["score"]
    first, last = scores.index[[0, -1]]
    forth, back = run.difference(first, last), run.difference(last, first)
    assert forth.estimate == pytest.approx(scores[first] - scores[last])
    assert forth.low < forth.estimate < forth.high
    assert (back.low, back.high) == pytest.approx((-forth.high, -forth.low))
    assert run.difference(first, first) == (0, 0, 0)


def test_the_difference_from_the_baseline_is_the_tables_where_there_is_one_rival(tmp_path):
    run = play({"search": {"parameters": {"a": [1.2]}}}, tmp_path)
    row = run.candidates.set_index("name").loc["a=1.2"]
    assert run.difference("a = 1.2") == pytest.approx(tuple(row.filter(like="difference")))
    with pytest.raises(InputError, match=r"did you mean 'a=1\.2'"):
        run.difference("a=-1.2")


def test_blocks_are_those_of_the_moment_of_loading(gallery, tmp_path):
    folder = shutil.copytree(gallery("sweep").path, tmp_path / "run")
    run = experiments.load(folder)
    shutil.rmtree(folder)
    assert run.blocks.equals(gallery("sweep").blocks)


@pytest.mark.parametrize("kind", ["optimiser", "hostile"])
def test_every_candidate_is_saved_as_a_player(gallery, kind):
    run = gallery(kind)
    for name, a in run.candidates[["name", "a"]].to_numpy():
        saved = find_player(f"{run.path.name}:{name}", run.path.parent)
        assert float((read_yaml(saved.path).data["weights"] | saved.weights)["a"]) == a
    assert len(list((run.path / "players").glob("*.yaml"))) == 1
    assert find_player("nowhere:baseline") is None


def test_a_run_without_saved_players_says_how_to_get_them():
    with pytest.raises(InputError, match="Run its experiment again"):
        find_player(f"{RELEASED / 'design'}:baseline")


def test_nothing_is_a_choice_like_any_other(tmp_path):
    def score(weights, seed):
        return (weights["kind"] is None) + weights["x"]

    config = {
        "problem": {"function": score, "weights": {"kind": "a", "x": 0.5}},
        "measure": {"games": 8},
        "search": {"method": "grid", "parameters": {"kind": ["a", None], "x": [0.5, 1.5]}},
    }
    run = experiments.run(config, out=tmp_path, backend="inline", progress=False)
    assert "kind=null (was a)" in printed(run)
    assert re.search(r"\nkind +a +null", printed(run))
    assert run.plot.heat_map("kind").layout.xaxis.ticktext == ("a", "null")
