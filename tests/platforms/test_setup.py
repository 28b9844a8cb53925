"""What a new user starts from: `run.py`, the range of Pythons, and the way to the manual."""

import runpy
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.specifiers import SpecifierSet

from experiments.__main__ import main

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "run.py"))


def test_the_script_and_the_package_allow_the_same_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    allowed = SpecifierSet(project["requires-python"]).filter(f"3.{n}" for n in range(30))
    assert set(allowed) == set(SCRIPT["VERSIONS"])


@pytest.mark.skipif(sys.platform == "win32", reason="its Pythons are shell scripts")
def test_a_python_that_is_too_new_looks_for_another_that_works(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", SimpleNamespace(major=3, minor=15))
        with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.14"):
            SCRIPT["suitable_python"]()
        for version, status in (("3.14", 127), ("3.12", 0)):
            (tmp_path / f"python{version}").write_text(f"#!/bin/sh\nexit {status}\n")
            (tmp_path / f"python{version}").chmod(0o755)
        assert SCRIPT["suitable_python"]() == ["python3.12"]


@pytest.mark.parametrize("command", [[], ["sweep"], ["play"], ["duel"]])
def test_help_says_where_the_manual_and_the_notebook_are(command, capsys):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    *_, manual, notebook = capsys.readouterr().out.splitlines()
    assert Path(manual.removeprefix("Manual: "), "tutorial.md").is_file()
    assert Path(notebook.removeprefix("Notebook: ")).is_file()
