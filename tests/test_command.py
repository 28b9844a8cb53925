"""The command `tetrisai`, and the ways in which every command ends."""

import os
import signal
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

from experiments.__main__ import COMMANDS, main
from experiments.backends import BackendError
from tetrisai import InputError

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
FORMS = {  # each module, with arguments that its parser accepts
    "experiments.sweep": ["my.yaml"],
    "experiments.report.__main__": ["folder"],
    "experiments.duels.__main__": [],
}


def test_the_installed_command_tells_its_version(capsys):
    assert resolve_name(PROJECT["scripts"]["tetrisai"])(["--version"]) == 0
    assert capsys.readouterr().out == f"tetrisai {PROJECT['version']}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_in_its_own_name(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: tetrisai {name} ")


@pytest.mark.parametrize("arguments", [[], ["sweeep"], ["--seed"]])
def test_a_missing_or_unknown_command_is_refused(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)


def test_only_the_chosen_command_is_loaded():
    command = [sys.executable, "-X", "importtime", "-m", "experiments", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in result.stdout for name in COMMANDS)
    assert not any(name in result.stderr for name in ("pandas", "pydantic", "numba", "rich"))


@pytest.mark.parametrize("name", FORMS)
def test_every_form_ends_by_the_same_policy(name, monkeypatch, capsys):
    module = import_module(name)

    def ending(cause):
        def run(options):
            if isinstance(cause, signal.Signals):
                signal.raise_signal(cause)
            raise cause

        monkeypatch.setattr(module, "run", run)
        return module.main(FORMS[name]), capsys.readouterr().err

    assert ending(InputError("a\x1b\nb")) == (2, "error: a\\x1b\nb\n")
    assert ending(BackendError("gone")) == ending(OSError("gone")) == (1, "error: gone\n")
    assert ending(KeyboardInterrupt()) == (130, "")
    assert ending(signal.SIGTERM) == (143, "")


@pytest.mark.parametrize("arguments", [["sweep", "--list"], ["--version"]], ids=["rich", "print"])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "experiments", *arguments]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


def test_a_run_does_not_wait_for_libraries_that_few_searches_need():
    code = "import sys, experiments as e; e.tune, e.compare; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "cmaes", "plotly", "numba", "ray"}.intersection(loaded)
