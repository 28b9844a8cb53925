"""Every path, and every reference to a function, is read in one way."""

import shutil
from pathlib import Path

import pytest

from experiments import config
from experiments.__main__ import main
from experiments.config import ready

CODE = "def evaluate(rows, width, landing_height, lines, eroded_cells, weights):\n    return 1.0\n"


@pytest.mark.parametrize(
    "reference",
    ["a/m.py", "a/m.py:evaluate", "a/m.py:evaluate()", "a/m.py :: evaluate", "a\\m.py:evaluate"],
)
def test_a_copy_takes_along_whatever_function_the_config_can_load(reference, tmp_path):
    original = tmp_path / "from"
    (original / "a").mkdir(parents=True)
    (original / "a/m.py").write_text(CODE)
    (original / "c.yaml").write_text(f"problem:\n  evaluator: '{reference}'\n")
    copy, *_ = ready.copy_out(original / "c.yaml", tmp_path / "to")
    shutil.rmtree(original)
    assert config.load(copy).plan.problem.baseline.settings["source"] == CODE


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    (tmp_path / "m.py").write_text(CODE)
    (tmp_path / "b.txt").write_text("-----\n" * 5 + "XX---\n")
    return tmp_path


def test_a_tilde_is_the_home_in_a_config(home):
    changes = ["problem.evaluator=~/m.py"]
    problem = config.load({}, changes).plan.problem
    assert problem.baseline.settings["source"] == CODE


def test_a_tilde_is_the_home_in_a_flag(home, capsys, monkeypatch):
    assert main(["rank", "lee", "--pieces", "O", "--board=~/b.txt"]) == 0
    assert "lee, 5x6" in capsys.readouterr().out
    monkeypatch.setattr("builtins.input", lambda _: "quit")
    assert main(["duel", "ywf", "--players", "human", "human", "--save=~/game.json"]) == 0
    assert not Path("~").exists()
