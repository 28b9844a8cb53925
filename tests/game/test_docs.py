"""The examples in the game's pages run, and print what the pages show."""

import re
from pathlib import Path

import pytest

from tetrisai.cli import main

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["evaluators.md", "playing.md"])
def test_the_python_examples_run(page, capsys):
    examples = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(examples), {"__name__": __name__})
    assert capsys.readouterr().out


def test_the_commands_print_what_is_shown(capsys):
    text = (DOCS / "playing.md").read_text("utf-8")
    sessions = re.findall(r"^\$ python -m tetrisai (.*?)\n(.*?)```", text, re.DOTALL | re.MULTILINE)
    assert sessions
    for command, output in sessions:
        assert main(command.split()) == 0
        assert capsys.readouterr().out == output
