"""The examples in the games' pages run, and print what the pages show."""

import json
import re
import shlex
from functools import partial
from pathlib import Path

import pytest
import yaml

import experiments
from experiments import config
from experiments.__main__ import main
from experiments.duels.games import GAMES
from experiments.problems.guideline.settings import METRICS
from experiments.problems.tetris.fitter import FitSettings
from tests.test_manual import blocks
from tetrisai import Board, Player, guideline
from tetrisai.engine.own.arguments import ARGUMENTS
from tetrisai.evaluators import PRESETS, linear, tables
from tetrisai.pieces import GENERATORS
from tetrisai.rules import RULE_SETS

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    found = [text for kind, text, _ in blocks(DOCS / page) if kind == language]
    assert found
    return found


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["game.md", "presets.md", "guideline.md"])
def test_the_python_examples_run(page, capsys):
    exec("\n".join(examples(page, "python")), {})
    assert capsys.readouterr().out


def test_the_evaluator_plays_and_is_tuned(monkeypatch):
    small = {"problem.board": "6x6", "measure.pieces": 40_000, "measure.block_pieces": 5_000}
    run = partial(experiments.run, backend="inline", overrides=small)
    monkeypatch.setattr(experiments, "run", run)
    names = {"__name__": __name__}
    exec("\n".join(examples("evaluators.md", "python")), names)
    assert names["run"].verdict.significant


def test_the_commands_print_what_is_shown(capsys):
    sessions = [text for text in examples("game.md", "text") if text.startswith("$ tetrisai ")]
    assert sessions
    for session in sessions:
        command, output = session.split("\n", 1)
        assert main(shlex.split(command)[2:]) == 0
        assert capsys.readouterr().out == output


@pytest.mark.parametrize("page", ["evaluators.md", "guideline.md"])
def test_the_commands_run(page):
    for _, text, name in blocks(DOCS / page):
        if name:
            Path(name).write_text(text, "utf-8")
    for line in "".join(examples(page, "sh")).splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0


def test_the_drawings_are_of_one_row():
    drawings = examples("game.md", "text")[-1].split()
    assert len(drawings) > 1
    assert len({Board.from_text(drawing, least_height=4) for drawing in drawings}) == 1


@pytest.mark.parametrize("page", ["guideline.md", "duels.md"])
def test_the_configs_are_valid(page):
    Path("cold-clear-2").touch(0o755)
    Path("default.json").write_text(json.dumps({"holes": -1.5, "tslot": [0, 1, 2, 0]}))
    for text in examples(page, "yaml"):
        assert config.load(yaml.safe_load(text)).plan.search


def test_the_pages_show_every_name():
    names = {
        "evaluators.md": ARGUMENTS,
        "game.md": [*RULE_SETS, *GENERATORS],
        "presets.md": [
            *PRESETS,
            *linear.FEATURES,
            *tables.FEATURES,
            *FitSettings.model_fields,
            *Player("tengstrand-1.4.1").evaluator.weights,
        ],
        "guideline.md": [*METRICS, *guideline.Player().weights],
        "duels.md": [name for game in GAMES.values() for name in (*game.levels, *game.weights)],
    }

    def unnumbered(words):
        return {re.sub(r"_(\d+|[A-Z])$", "", word) for word in words}

    for page, wanted in names.items():
        shown = re.findall(r"`([\w.-]+)`", (DOCS / page).read_text("utf-8"))
        assert unnumbered(wanted) - unnumbered(shown) == set(), page
