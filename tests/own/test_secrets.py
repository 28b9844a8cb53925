"""Secrets on a command line and in the environment stay out of all that is shown or passed on."""

import json
import logging
import shlex
import sys

import pandas as pd
import pytest

import experiments
from experiments import config, report
from experiments.core.masking import masked, shown_command
from tetrisai.errors import InputError

SECRET = "made-up-4f9a1c77"
TELLTALE = """
import os, sys
if sys.argv[1] == "3": sys.exit(f"refused: {sys.argv} {os.environ['PASSED']} {os.environ['OTHER']}")
print(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("command", "shown", "secret"),
    [
        ("env API_KEY=hunter ./bot {x}", "env API_KEY=… ./bot {x}", "hunter"),
        ("./bot --token abc -d{x} --w={x}", "./bot --token … -d{x} --w={x}", "abc"),
        ("bot --url=https://me:s3cr@host/x", "bot --url=…", "s3cr"),
        ("python sim.py -phunter2 o.K={x}", "python sim.py … o.K={x}", "hunter2"),
        ("curl -H 'Authorization: Bearer xyzzy'", "curl -H …", "xyzzy"),
        ("sh -c 'TOKEN=wxyz ./bot {x}'", "sh -c TOKEN=…", "wxyz"),
        ("bot JBSWY3DP== c2VjcmV0=", "bot … …", "JBSWY3DP=="),
    ],
)
def test_a_command_shows_only_programs_options_and_places(command, shown, secret):
    words = shlex.split(command)
    assert shown_command(words) == shown
    assert masked(f"./bot: bad login '{secret}'", {"command": words}) == "./bot: bad login '…'"


def test_what_is_no_secret_stays_readable(monkeypatch):
    monkeypatch.setenv("DATA", "/data/games")
    message = "cannot open /data/games/train.csv in fast mode, at depth 3"
    words = ["bot", "--in", "train.csv", "--mode", "fast", "--depth", "3"]
    assert masked(message, {"command": words}, {"LEVEL": "3"}) == message


def holders(folder, *secrets):
    """The files with a secret, also in a compressed table."""

    def content(path):
        is_table = path.suffix == ".parquet"
        return pd.read_parquet(path).to_csv().encode() if is_table else path.read_bytes()

    files = {path.name: content(path) for path in folder.rglob("*") if path.is_file()}
    return {name for name, data in files.items() if any(s.encode() in data for s in secrets)}


def test_only_the_config_and_the_manifest_hold_the_command(here, monkeypatch, caplog):
    monkeypatch.setenv("PASSED", "p4ss")
    monkeypatch.setenv("OTHER", "postgres://me:other-one@db")
    (here / "bot.py").write_text(TELLTALE)
    words = [sys.executable, "-S", "bot.py", "{x}", "--login", SECRET]
    settings = {"problem": {"command": words, "weights": {"x": 1}, "env": ["PASSED"]}}
    settings |= {"measure": {"games": 2, "confirm_games": 2}, "search": {"parameters": {"x": [3]}}}
    with caplog.at_level(logging.INFO):
        run = experiments.run(settings, out="out", backend="inline", progress=False)
    run.export("out/paper")
    assert "'--login', '…'] $PASSED $OTHER" in run.candidates["failure"].dropna().item()
    assert holders(here / "out", SECRET) == {"config.yaml", "manifest.json"}
    assert not holders(here / "out", "p4ss", "other-one") and SECRET not in caplog.text

    words[-1] = "another-secret"
    with pytest.raises(InputError, match=r"problem\.command has changed\n"):
        experiments.run(settings, out="out", backend="inline", progress=False)

    # As release 0.2.0 left a folder.
    manifest = json.loads((here / "out/manifest.json").read_text())
    del manifest["checksum"]
    (here / "out/manifest.json").write_text(json.dumps(manifest | {"title": f"bot {SECRET}"}))
    table = pd.read_parquet(path := here / "out/tables/candidates.parquet")
    table.assign(failure=table["failure"] + f" {SECRET}").to_parquet(path)
    report.write_report(experiments.load("out"))
    assert SECRET not in (here / "out/report.html").read_text("utf-8")


def test_a_bots_weights_file_has_no_secret(here):
    problem = {"game": "guideline", "bot": f"bot --key {SECRET} {{weights_file}}"}
    problem = config.load({"problem": problem}).plan.problem
    assert problem.player_files(problem.baseline, "best")[0]["bot"] == "bot --key … {weights_file}"


def test_a_named_variable_travels_with_the_problem(sweep, monkeypatch):
    monkeypatch.setenv("LEVEL", "4")
    problem = {"function": lambda w, s: float(__import__("os").environ["LEVEL"]), "env": "LEVEL"}
    experiment = config.load({"problem": problem, "measure": {"games": 2}})
    monkeypatch.delenv("LEVEL")  # as on another node
    run = experiments.run(experiment, backend="inline", progress=False)
    assert run.candidates["score"].item() == 4


@pytest.mark.parametrize(
    ("env", "advice"), [(["NOT_SET"], "NOT_SET is not set"), ([f"KEY={SECRET}"], "names alone")]
)
def test_a_slip_in_env_is_explained(env, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        config.load({"problem": {"command": "bot", "env": env}})
    assert SECRET not in str(refusal.value)
