"""A config may name the players of its own run."""

import pytest

import experiments
from tetrisai.inputs import dump_yaml, read_yaml


@pytest.mark.parametrize("name", ["best.yaml", "leader.yaml"])
def test_a_run_loses_no_file_that_its_config_names(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(candidates, **options):
        problem = {"board": "10x8", "evaluator": "dellacherie", "weights": {"holes": 3}}
        measure = {"estimator": "count", "pieces": 8000, "block_pieces": 1000}
        config = {"problem": problem, "measure": measure, "search": {"candidates": candidates}}
        (tmp_path / "c.yaml").write_text(dump_yaml(config))
        return experiments.run("c.yaml", backend="inline", progress=False, **options)

    first = run({"fair": {"weights": {"holes": 0}}})
    named = (first.path / name).read_bytes()
    extension = {"mine": {"evaluator": f"results/c/{name}"}, "good": {"evaluator": "dt10"}}
    assert run(extension, time_limit=1e-6).state == "paused"
    for finished in (run(extension), run(extension)):
        assert read_yaml(finished.path / name).data["about"]["name"] == "good"
        assert (finished.path / "inputs" / name).read_bytes() == named
        digests = finished.candidates.set_index("name")["digest"]
        assert digests["mine"] == first.candidates["digest"][0]
