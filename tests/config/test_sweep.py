from pathlib import Path

import pytest

import experiments
from experiments import config
from experiments.backends import BackendError
from experiments.core.problem import Advice
from experiments.problems.tetris import TetrisProblem
from experiments.sweep import main
from tetrisai import InputError

INLINE = ["--backend", "inline"]


def test_a_sweep_ends_with_one_screen_that_gives_its_gain_once(write_config, capsys):
    assert main([write_config(), *INLINE]) == 0
    out, err = capsys.readouterr()
    run = experiments.load("results/c")
    rows = [line.split() for line in out.splitlines()]
    assert [row[1] for row in rows if row[:1] in (["1"], ["2"], ["3"])] == [
        "a=2",
        "baseline",
        "a=0",
    ]
    assert run.verdict.text in out
    assert "a=2 (was 1)" in out
    assert len(rows) <= 24
    assert [line for line in out.splitlines() if "+" in line] == [run.verdict.text]
    assert "best.yaml" in out
    assert "tetrisai report" in out
    assert "c: 100%" in err
    assert "leader: a=2" in err
    assert "\x1b" not in out + err


def test_flags_reach_the_run_wherever_the_config_stands(write_config):
    assert main(["--out", "there", *INLINE, "--set", "seed=7", "search=", write_config()]) == 0
    run = experiments.load("there")
    assert (run.config["seed"], list(run.candidates["name"])) == (7, ["baseline"])


def test_a_time_limit_pauses_and_the_same_command_goes_on(write_config, capsys):
    assert main([write_config(), *INLINE, "--time-limit", "1e-9"]) == 75
    assert "no verdict yet" in capsys.readouterr().out
    assert main([write_config(), *INLINE, "--time-limit", "1:30:00"]) == 0


def test_names_stay_text(write_config, capsys):
    listed = r'{"[red]x[/y] :smile:": {weights: {a: 2}}, "\e[2J\nz": {weights: {a: 3}}}'
    command = [write_config(), *INLINE, "--set", f"search={{candidates: {listed}}}"]
    for flags in (["--dry-run"], []):
        assert main([*command, *flags]) == 0
        out, err = capsys.readouterr()
        assert "[red]x[/y] :smile:" in out
        assert r"\x1b[2J\nz" in out
        assert "\x1b" not in out + err


def test_a_dry_run_lists_the_candidates_and_writes_nothing(write_config, capsys):
    assert main([write_config(), "--dry-run", "--workers", "3"]) == 0
    out = capsys.readouterr().out
    assert {"baseline", "a=0", "a=2"} <= {line.split(" ")[0] for line in out.splitlines()}
    # Three candidates play a pilot and 16 blocks each, and two play 16 more.
    assert "on 3 cores, for at most 115,000 pieces" in out
    assert not Path("results").exists()


@pytest.mark.parametrize(
    "search", ["{method: learn}", "{method: cma_es}", "{method: sobol, population: 256}"]
)
def test_a_dry_run_estimates_any_search(write_config, capsys, search):
    parameters = [] if "learn" in search else ["search.parameters=[a, b]"]
    assert main([write_config(), "--dry-run", "--set", f"search={search}", *parameters]) == 0
    assert "Estimated time" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["c.yml"], "did you mean 'c.yaml'?"),
        (["cc"], "did you mean 'c.yaml'?"),
        (["gone/c.yaml"], "there is no file gone/c.yaml"),
        (["x" * 5000], "there is no file"),
        (["."], "is a folder"),
        (["c.yaml", "--backend", "inlin"], "did you mean 'inline'?"),
        (["c.yaml", "--workers", "0"], "at least 1"),
        (["c.yaml", "--set", "\x1b[2J=1"], r"\x1b[2J"),
    ],
    ids=lambda given: str(given)[:30],
)
def test_bad_input_exits_with_2_and_one_line(write_config, capsys, arguments, words):
    write_config()
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert words in err
    assert (out, err.count("\n"), "\x1b" in err) == ("", 1, False)
    assert not Path("results").exists()


@pytest.mark.parametrize("arguments", [[], ["c.yaml", "--time-limit", "1:30"], ["c", "--dry"]])
def test_a_wrong_command_line_exits_with_2(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)


@pytest.mark.parametrize(
    ("error", "code", "said"),
    [
        (BackendError("no workers"), 1, "error: no workers\n"),
        (OSError("disk full"), 1, "error: disk full\n"),
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
    ],
)
def test_an_unfinished_run_has_no_traceback(write_config, monkeypatch, capsys, error, code, said):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("experiments.runner.start.run", fail)
    assert main([write_config()]) == code
    assert capsys.readouterr().err == said


@pytest.mark.parametrize("flags", [["--dry-run"], []])
def test_the_plan_is_told_once_and_as_it_suits_the_players_speed(
    flags, tmp_path, monkeypatch, capsys
):
    def stop(*_):
        raise InputError("far enough")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(TetrisProblem, "advice", lambda *_: Advice([], slowness=100))
    monkeypatch.setattr("experiments.runner.looks.forecast", lambda *_: 1.0)
    monkeypatch.setattr("experiments.runner.start.open_store", stop)
    Path("c.yaml").write_text(
        "{problem: {evaluator: dt20}, search: {parameters: {holes: [1, 2]}, method: grid}}"
    )
    main(["c.yaml", *INLINE, *flags])
    said = " ".join("".join(capsys.readouterr()).split())
    usual = config.load("c.yaml")
    assert said.count("candidates, each") == said.count(usual.slowed(100).plan.description) == 1
    assert usual.plan.description not in said
