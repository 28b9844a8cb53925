"""Commands, their words and their output."""

import json
import sys
import time

import psutil
import pytest

from experiments.core import processes
from experiments.problems.own.command import Command
from experiments.problems.own.reading import Reading
from experiments.problems.own.scores import last_number
from tetrisai.errors import InputError
from tetrisai.usercode.files import Files


def call(folder, script, *arguments, timeout=30, **weights):
    (folder / "bot.py").write_text(f"import os, subprocess, sys, time\n{script}")
    command = Command.parse([sys.executable, "-S", "bot.py", *arguments], folder, weights)
    files = Files.read(folder, command.files.values())
    return command.call([weights], 7, files=files, timeout=timeout, reading=Reading("score", ()))[
        "total"
    ]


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
        ("score 42.5\n\x1b]9;4;0;\x1b\\", 42.5),
        ("\x1b]0;job 7\x07-2\x1b(B\x1b[38:5:1m\x1b[2 q\x1b7", -2),
        ("10%\r55%\r0.25\n\n", 0.25),
        ("4\x002\x00\r\x00\n\x00", 42),
        ("tensor(5.0000e-01, device='cuda:0', grad_fn=<MeanBackward0>)", 0.5),
        ("np.float64(0.5)", 0.5),
        ('[1] 0.5\n[1] "done"', 0.5),
        ("1.0f-5", 1e-5),
        ("1.0D-05", 1e-5),
        ("epoch 3\nscoring...0.5", 0.5),
        ("took 42 nanoseconds", 42),
        ("12.5ms\nstatus: ok\nwarnings: none", 12.5),
        ("seconds per epoch: 3", 3),
        ("37 100", 100),
        ("得分42", 42),
        ("1_000", 1000),
    ],
)
def test_the_last_number_is_read(output, number):
    assert last_number(output) == number


NO_SCORES = [
    *["3 then -nan", "1 Inf", "1e999", "-1.#IND", "∞"],
    *["1,234.5", "0,5", "1,5e-3", "Punkte: 1.234,5", "12.345.678", "1'234", "1,23,456"],
    *["1\u202f234", "score: 1 234", "1 234 567", "1.5k", "2 million", "1.5e", "0x1F", "1.0-100"],
    *["3/4", "3 out of 4", "0.5 ± 0.1", "0.5 +/- 0.1", "1m30s", "12:30", "2024-01-05", "(1+2j)"],
    *["1.5×10^-3", "1.5 x 10^3", "saved run-3", "epoch 4", "numeric(0)", "11," * 40 + "1/2"],
    *["loss=", "loss: ", "None", "[1] NA", "undefined", "val_loss=oops", "auc: *****", "Error: x"],
    *['{"epoch": 3, "loss": null}', "step 9 loss None", "tensor(nan, device='cuda:0')"],
]


@pytest.mark.parametrize("line", NO_SCORES)
def test_a_doubtful_score_is_refused_with_its_line_whatever_came_before(line):
    with pytest.raises(InputError, match="printed") as refusal:
        last_number(f"loss 7.5\n{line}\nbye\n")
    assert line[-3:].strip() in str(refusal.value) and "7.5" not in str(refusal.value)


@pytest.mark.parametrize("output", ["", "done"])
def test_an_output_without_a_number_is_refused(output):
    with pytest.raises(InputError, match=f"printed no number.*{output}"):
        last_number(output)


def test_a_number_is_not_cut_where_the_kept_output_begins(here):
    with pytest.raises(InputError, match="printed no number"):
        call(here, f"print(12345, 'x' * {processes.KEPT_OUTPUT - 4})")


def test_every_place_is_filled_whatever_its_name_and_value(here):
    weights = {"King Safety": -5e-05, "it's": None, "a[0]/b": 10**30, "7": "007", "größe": 1e22}
    text = "bot o.K={King Safety} {it's} '{a[0]/b} x' {7} {größe} {{it's}} {8} '{print $1}'"
    command = Command.parse(text, here, weights)
    assert command.places() == weights.keys()
    assert command.words(weights, Files.read(here, []))[1:] == [
        *["o.K=-0.00005", "null", f"{10**30} x", "007", str(10**22)],
        *["{it's}", "{8}", "{print $1}"],
    ]


def test_a_batch_file_gets_no_value_that_its_shell_would_read(here):
    command, files = Command.parse("bot.bat {style}", here, ["style"]), Files.read(here, [])
    assert command.words({"style": "a b"}, files) == ["bot.bat", "a b"]
    with pytest.raises(InputError, match="would not get 'a&b' as it is"):
        command.words({"style": "a&b"}, files)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX's permissions")
@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("nice -n 1 timeout 5 ./engine {seed}", ["engine"]),
        ("sh -c './engine {seed} | tail -1'", ["engine"]),
        ("referee cmd=./engine --log ./notes", ["engine"]),
        (f"env A=1 {sys.executable} -V", []),
        ("cc a.c -o ./engine", []),
    ],
)
def test_a_program_behind_another_is_one_of_the_files(here, text, found):
    for name, content in (("engine", "#!/bin/sh"), ("notes", "written by each call")):
        (here / name).write_text(content)
        (here / name).chmod(0o755)
    files, identity = Command.parse(text, here, []).read(here, Files.read(here, []))
    assert [*files.contents] == [*identity.get("programs", ())] == found
    assert identity["files"] == {}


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
        ("N=1 ./bot", r"env: \[N\].*problem.env"),
        ("./bot 'open", "no closing quotation"),
        ("bot {seed}", "write ./bot"),
        ("bot.exe {seed}", "write ./bot.exe"),
        ("./bot {hole}", "did you mean 'holes'"),
        ("./bot '{King Safty}'", "did you mean 'King Safety'"),
    ],
)
def test_a_slip_in_a_command_is_explained(here, text, advice):
    (here / "bot").touch()
    (here / "bot.exe").touch()
    with pytest.raises(InputError, match=advice):
        Command.parse(text, here, ["holes", "King Safety"]).places()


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
