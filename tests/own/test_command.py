"""Commands, their words and their output."""

import json
import sys
import time

import psutil
import pytest

from experiments.core import processes
from experiments.problems.own.command import Command, last_number
from tetrisai.errors import InputError
from tetrisai.usercode.files import Files


def call(folder, script, *arguments, timeout=30, **weights):
    (folder / "bot.py").write_text(f"import os, subprocess, sys, time\n{script}")
    command = Command.parse([sys.executable, "-S", "bot.py", *arguments], folder)
    return command.call(weights, 7, Files.read(folder, command.files.values()), timeout)


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("seed 3\nscore=-1.5e2\ndone\n", -150),
        ("\x1b[1;32m+.5\x1b[0m\r\n", 0.5),
        ("lines: 12. Built for x86_64 by player2", 12),
        ('{"seed": 4, "score": −3}', -3),
        ("7,1,0.25", 0.25),
        ("7,1,-2", -2),
        ("1.5,20", 20),
        ("1.5D+02", 150),
        ("3 info financial", 3),
    ],
)
def test_the_last_number_is_read(output, number):
    assert last_number(output) == number


@pytest.mark.parametrize("output", ["", "done", "3 then -nan", "1 Inf", "1,234.5", "0,5", "1e999"])
def test_a_doubtful_number_is_refused(output):
    with pytest.raises(InputError, match="printed"):
        last_number(output)


def test_a_value_is_one_argument_whatever_it_holds(here):
    script = "print(sys.argv[1:-1], open(sys.argv[-1]).read(), file=open('seen', 'w')); print(1)"
    weights = {"style": "a b; $(touch x) {seed} '", "depth": 3.0, "fast": True, "rate": 0.5}
    words = ["{style}", "-d{depth}", "{fast}", "{{seed}}={seed}", '{"a": {rate}}', "{weights_file}"]
    assert call(here, script, *words, **weights) == 1
    arguments = [weights["style"], "-d3", "true", "{seed}=7", '{"a": 0.5}']
    assert (here / "seen").read_text() == f"{arguments} {json.dumps(weights | {'depth': 3})}\n"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("./bot | tail", "no shell"),
        ("N=1 ./bot", "env N=1"),
        ("./bot 'open", "no closing quotation"),
        ("bot {seed}", "write ./bot"),
        ("bot.exe {seed}", "write ./bot.exe"),
        ("./bot {hole}", "did you mean 'holes'"),
    ],
)
def test_a_slip_in_a_command_is_explained(here, text, advice):
    (here / "bot").touch()
    (here / "bot.exe").touch()
    with pytest.raises(InputError, match=advice):
        Command.parse(text, here).places(["holes"])


def test_a_failure_has_the_end_of_the_error_output(here):
    with pytest.raises(InputError, match="exit code 3") as caught:
        call(here, "print(5); print('x\\n' * 10**6, 'the cause', file=sys.stderr); sys.exit(3)")
    assert str(caught.value).endswith("the cause")
    assert len(str(caught.value)) < 2000


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_endless_output_is_capped(here, stream, monkeypatch):
    monkeypatch.setattr(processes, "MOST_OUTPUT", 2**20)
    with pytest.raises(InputError, match="printed more than"):
        call(here, f"while True: print('1' * 999, file=sys.{stream})")


def is_gone(pid):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


SLEEPER = "subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(60)']{})"


def test_a_child_that_is_left_behind_neither_delays_the_score_nor_lives_on(here):
    assert is_gone(int(call(here, f"print({SLEEPER.format('')}.pid)")))


def test_a_timeout_ends_the_children_too(here):
    child = SLEEPER.format(", start_new_session=True")
    with pytest.raises(InputError, match="timeout of 2 s") as caught:
        call(here, f"print({child}.pid, file=sys.stderr, flush=True); time.sleep(60)", timeout=2)
    assert is_gone(int(str(caught.value).split()[-1]))
