import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import experiments
from experiments.core.seeds import draw_seed
from experiments.store.formats import Damaged, pack_arrays, unpack_arrays
from experiments.store.manifest import FORMAT
from tests.runner.helpers import SWEEP
from tetrisai.errors import InputError
from tetrisai.inputs import read_yaml


def listed(*names):
    candidates = {name: {"weights": {"a": -n / 10}} for n, name in enumerate(names, 1)}
    return {"method": "list", "candidates": candidates}


def test_scores_can_be_worked_out_with_pandas_alone(run_toy):
    folder = run_toy(SWEEP).path
    sums = pd.read_parquet(folder / "blocks").query("stage == 'rank'").groupby("digest").sum()
    summary = pd.read_csv(folder / "summary.csv").set_index("digest")
    scores = (sums["lines"] / sums["games"])[summary.index]
    assert scores.tolist() == pytest.approx(summary["score"].tolist())


def test_blocks_are_named_and_seeded_and_add_up_to_the_candidates(run_toy):
    run = run_toy(SWEEP, seed=7)
    assert list(run.blocks)[:6] == ["name", "digest", "stage", "estimator", "number", "seed"]
    pieces = run.blocks.query("stage == 'rank'").groupby("name")["pieces"].sum()
    assert pieces.to_dict() == run.candidates.set_index("name")["pieces"].to_dict()
    seeds = [draw_seed(7, *key) for key in run.blocks[["stage", "number"]].to_numpy()]
    assert run.blocks["seed"].tolist() == seeds


def test_equal_candidates_share_their_blocks(run_toy, played):
    run = run_toy({"method": "list", "candidates": {"same": {"weights": {"a": 1}}}})
    assert set(run.blocks["name"]) == {"baseline"}
    assert len(played) == len(run.blocks) == len(run.blocks.drop_duplicates())


def test_histograms_are_kept_for_few_blocks_and_pooled_into_shares(run_toy):
    run = run_toy(SWEEP)
    assert pd.read_parquet(run.path / "histograms")["number"].max() == 3
    assert set(run.histograms()["name"]) == set(run.candidates["name"])
    shape = 0.8 ** np.arange(40)
    assert run.histograms("a=2")["share"].tolist() == pytest.approx(shape / shape.sum())
    assert run.histograms([]).columns.tolist() == ["name", "value", "share"]


@pytest.mark.parametrize(
    ("values", "best", "role"),
    [([2], "a=2", "the significant winner"), ([1.001, 0], "baseline", "the baseline")],
)
def test_best_is_the_proven_winner_or_else_the_baseline(run_toy, values, best, role):
    run = run_toy(SWEEP | {"parameters": {"a": values}})
    player = read_yaml(run.path / "best.yaml").data
    assert (player["about"]["name"], run.verdict.best) == (best, best)
    assert player["about"]["is"].startswith(role)
    assert float(player["weights"]["a"]) == (2 if run.verdict.significant else 1)
    assert read_yaml(run.path / "leader.yaml").data["about"]["name"] == run.verdict.leader
    assert run.replay.captions == ["one", "two"]


def test_names_stay_text_in_a_spreadsheet_and_exact_in_the_tables(run_toy):
    formulas, plain = ["=1+1", "+x", "-y", "@z"], ['a,"b";=c', "größer", "010"]
    run = run_toy(listed(*formulas, *plain))
    text = (run.path / "summary.csv").read_text(encoding="utf-8")
    assert text.startswith("\ufeff")
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(text[1:]))}
    assert set(rows) == {"baseline", *plain, *(f"'{name}" for name in formulas)}
    assert rows["'=1+1"]["a"] == "-0.1"
    assert set(run.candidates["name"]) == {"baseline", *formulas, *plain}


def test_the_manifest_is_standard_json_that_says_what_made_the_run(run_toy):
    run = run_toy()
    manifest = json.loads((run.path / "manifest.json").read_text(), parse_constant=pytest.fail)
    assert (manifest["format"], manifest["libraries"]["pandas"]) == (FORMAT, pd.__version__)
    assert experiments.load(run.path).metric.bounds == (0, np.inf)


def test_stored_arrays_keep_their_names_and_hold_no_pickle():
    assert unpack_arrays(pack_arrays({"weights": np.arange(3)}))["weights"].tolist() == [0, 1, 2]
    np.savez(pickled := io.BytesIO(), state=np.array([{}]))
    with pytest.raises(Damaged, match="allow_pickle"):
        unpack_arrays(pickled.getvalue())


@pytest.mark.parametrize(("name", "reason"), [("", "it has no manifest"), ("x", "no such folder")])
def test_what_is_not_a_run_is_refused(tmp_path, name, reason):
    with pytest.raises(InputError, match=reason):
        experiments.load(tmp_path / name)


def test_loading_imports_no_engine_and_nothing_from_the_folder(run_toy, tmp_path):
    folder = shutil.copytree(run_toy(SWEEP).path, tmp_path / "theirs")
    (folder / "theirs.py").write_text("raise SystemExit('their code ran')")
    manifest = json.loads((folder / "manifest.json").read_text())
    del manifest["checksum"]
    manifest["config"]["problem"] = {"game": "tetris", "evaluator": f"{folder}/theirs.py:evaluate"}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    script = (
        "import sys, experiments; assert 'pandas' not in sys.modules;"
        "run = experiments.load(sys.argv[1]); run.histograms(); run.plot;"
        "assert 'a=2' in run._repr_html_();"
        "assert not {'ray', 'numba'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, folder], cwd=Path(__file__).parents[2], check=True
    )
