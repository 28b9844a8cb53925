import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from experiments.config import load, ready
from experiments.config.experiment import Root
from experiments.problems import problem_class
from experiments.sweep import main
from tools.schema import schema

READY = ready.ready_configs()
SCHEMA = json.loads((ready.FOLDER / "schema.json").read_text(encoding="utf-8"))
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", READY)
def test_a_ready_config_loads_by_name_and_as_a_copy(name):
    assert main([name, "--copy", "--out", "mine"]) == 0
    original, copy = load(name.upper()), load(f"mine/{name}.yaml")
    assert copy.plan.problem.baseline.digest == original.plan.problem.baseline.digest
    assert str(ready.FOLDER) not in json.dumps(copy.config)
    assert Path("mine/schema.json").exists()


def test_the_list_describes_every_ready_config(capsys):
    assert main(["--list"]) == 0
    rows = [line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()[2:]]
    assert [name for name, _ in rows] == [*READY]


def test_a_copy_brings_the_files_that_its_files_name(tmp_path):
    Path("from/players").mkdir(parents=True)
    Path("from/c.yaml").write_text("# see other.yaml\nproblem: {evaluator: players/best.yaml}")
    Path("from/other.yaml").write_text("seed: 1")
    Path("from/players/best.yaml").write_text("evaluator: mine.py:evaluate")
    Path("from/players/mine.py").write_text("")
    assert main(["from/c.yaml", "--copy", "--out", "to/new.yaml"]) == 0
    copies = {str(path.relative_to("to")) for path in Path("to").rglob("*.*")}
    assert copies == {"new.yaml", "players/best.yaml", "players/mine.py"}


def test_a_copy_never_replaces_an_edited_file(capsys):
    assert main(["--copy", "tengstrand"]) == main(["--copy", "tengstrand"]) == 0
    Path("tengstrand.yaml").write_text("seed: 2")
    assert main(["--copy", "tengstrand"]) == 2
    assert "tengstrand.yaml already exists" in capsys.readouterr().err
    assert Path("tengstrand.yaml").read_text() == "seed: 2"


@pytest.mark.parametrize("name", ["tengstrand", "Tengstrand", "mine"])
def test_a_file_here_wins_over_the_ready_config_of_its_name(name):
    Path(name.lower()).mkdir()
    Path(f"{name.lower()}.yaml").write_text("seed: 2")
    assert load(name).plan.seed == 2


@pytest.mark.parametrize("name", ["tengstrnd", "configs/tengstrand.yaml"])
def test_a_near_miss_suggests_the_ready_config(name, capsys):
    assert main([name]) == 2
    assert "did you mean the ready config 'tengstrand'?" in capsys.readouterr().err


def test_paths_start_from_the_config_or_from_the_command_line():
    Path("sub").mkdir()
    Path("sub/c.yaml").write_text("problem: {evaluator: best.yaml}")
    Path("sub/best.yaml").write_text("evaluator: linear\nweights: {holes: -1}")
    Path("best.yaml").write_text("evaluator: linear\nweights: {holes: -2}")
    from_file = load("sub/c.yaml")
    assert from_file.plan.problem.baseline.weights == {"holes": -1}
    assert load(from_file.config).plan.problem.baseline.weights == {"holes": -1}
    overridden = load("sub/c.yaml", ["problem.evaluator=best.yaml"])
    assert overridden.plan.problem.baseline.weights == {"holes": -2}


def test_checking_a_config_imports_nothing_slow():
    script = f"""
import sys
from experiments import config, sweep
for name in {[*READY]}:
    config.load(name)
code = sweep.main(["tengstrand", "--set", "search.parameters.area_widht_1=5"])
print(code, *sorted(sys.modules.keys() & {{"numba", "ray", "pandas", "scipy", "plotly"}}))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
    assert "did you mean 'area_width_1'?" in done.stderr


def test_the_schema_is_current():
    VALIDATOR.check_schema(SCHEMA)
    assert schema() == SCHEMA, "run: make schema"


@pytest.mark.parametrize("name", READY)
def test_the_schema_accepts_a_ready_config_as_written_and_as_resolved(name):
    VALIDATOR.validate(yaml.safe_load(READY[name].read_text(encoding="utf-8")))
    VALIDATOR.validate(load(name).config)


@pytest.mark.parametrize(
    "text",
    [
        "sed: 1",
        "problem: {bord: 10x20}",
        "problem: {game: ywf, board: 10x20}",
        "measure: {pieces: many}",
        "measure: {block_pieces: 0}",
        "search: {method: gird}",
        "search: {method: grid, parameters: [holes], population: 4}",
    ],
)
def test_the_schema_marks_a_wrong_config(text):
    assert not VALIDATOR.is_valid(yaml.safe_load(text))


def test_the_manual_has_every_key_and_its_example_loads():
    page = (ready.FOLDER.parent / "docs/config.md").read_text(encoding="utf-8")
    tetris = problem_class("tetris")
    example = page.split("```yaml\n")[1].split("```")[0]
    assert set(yaml.safe_load(example)) == set(Root.key_names())
    first_cells = "".join(row.split("|")[1] for row in page.splitlines() if row.startswith("|"))
    for section in (tetris.Settings, tetris.MeasureSettings):
        assert [key for key in section.key_names() if f"`{key}`" not in first_cells] == []
    Path("my.yaml").write_text(example, encoding="utf-8")
    assert load("my.yaml").plan.problem.game["board"] == "10x12"
