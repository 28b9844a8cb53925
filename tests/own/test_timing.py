"""A command's score by a pattern or by its time, and its exit codes."""

import ctypes
import json
import random
import sys

import pytest

from benchmarks.memory import MemoryLab, conduct
from experiments import config
from experiments.core.instances import Call
from experiments.problems.own.reading import Reading
from experiments.study.repeating import job_for
from experiments.sweep import main
from tetrisai.errors import InputError

BURN = "import time\nwhile time.process_time() < {}: pass"
STATISTICS = (
    "c max_conflicts: 7\nc conflicts:   12479   70909.86 per second\nc time 0.25 s\nv 1 -2 0"
)


is_wine = sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
needs_a_clock = pytest.mark.skipif(is_wine, reason="wine gives every job a processor time of 0")


def play(code, limit=10.0, **keys):
    command = [sys.executable, "-S", "-c", code]
    problem = config.load({"problem": {"command": command, **keys}}).plan.problem
    call = [Call(limit=limit)] * problem.calling.is_timed
    return problem.play(problem.baseline, "mean", 1, 1, *call).sums


@pytest.mark.parametrize(
    ("pattern", "output", "score"),
    [
        ("conflicts: {}", STATISTICS, 12479),
        ("{} per second", STATISTICS, 70909.86),
        ("time {} s", STATISTICS, 0.25),
        ("loss={}", "loss=3\nloss=-1.5e-3, epoch=2\nval_loss=9", -0.0015),
        ("best (mean): {}", "\x1b[1mbest\x1b[0m  (mean):\t4.5ms\r\n", 4.5),
        ("row: {}", "row: 0.5,0.75", 0.5),
        ("took: {}", "took: 12\n" + "v 1 2 3\n" * 50_000, 12),
    ],
    ids=range(7),
)
def test_a_pattern_picks_the_number(pattern, output, score):
    reading, data = Reading("score", (), pattern), output.encode()
    chunks = (data[start : start + 4099] for start in range(0, len(data), 4099))
    assert reading.of_output(reading.telling_part(chunks)) == {"total": score}


@pytest.mark.parametrize("output", ["n: 1\nn: nan", "n: 1,234", "n: 1.5k", "n: 3/4", "m: 1", ""])
def test_a_doubtful_match_is_no_score(output):
    with pytest.raises(InputError, match="printed"):
        Reading("score", (), "n: {}").of_output(output)


def test_only_the_listed_exit_codes_are_no_failure():
    assert play("print(3); raise SystemExit(20)", exit_codes=[10, 20])["total"] == 3
    with pytest.raises(InputError, match="exit code 0, which is not among its `exit_codes`"):
        play("print(3)", exit_codes=[10, 20])


@needs_a_clock
@pytest.mark.parametrize("then", ["child.wait()", "child.stdout.readline()"])
def test_the_time_has_its_children_whether_or_not_it_waits_for_them(then):
    inner = BURN.format(0.15) + "\nprint(flush=True)" + "\ntime.sleep(60)" * ("read" in then)
    code = f"""import subprocess, sys
child = subprocess.Popen([sys.executable, '-S', '-c', {inner!r}], stdout=subprocess.PIPE)
{then}"""
    sums = play(code, score="cpu_seconds")
    assert sums["total"] >= 0.14 and not sums["cut"]


@needs_a_clock
def test_the_time_runs_on_after_the_output_has_ended():
    assert (
        play("import os; os.close(1)\n" + BURN.format(0.04), score="cpu_seconds")["total"] >= 0.04
    )


@needs_a_clock
def test_a_call_that_is_stopped_scores_twice_its_limit():
    code = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {BURN.format(60)!r}])"
    assert play(code, limit=0.1, score="cpu_seconds").items() >= {("total", 0.2), ("cut", 1)}
    assert play("import time; time.sleep(60)", score="cpu_seconds", timeout=0.3)["total"] == 0.6


class Timed(MemoryLab):
    """`seconds` takes the weight, the instance, and how many calls have gone before."""

    def __init__(self, seconds, values, seed=1):
        problem = {"command": "solver {x} {instance}", "weights": {"x": 1}, "score": "cpu_seconds"}
        data = {"problem": problem | {"instances": [1, 2, 3, 500]}, "seed": seed}
        super().__init__(config.load(data | {"search": {"parameters": {"x": values}}}).plan)
        self.seconds, self.calls = seconds, []

    def play(self, blocks, number):
        problem, call = self.plan.problem, job_for(blocks, number, self.plan).call
        weight, instance = blocks.candidate.weights["x"], problem.instances[call.instance].value
        took = self.seconds(weight, instance, random.Random(f"{self.plan.seed} {len(self.calls)}"))
        self.calls.append((blocks.stage, weight, min(took, call.limit) / instance, call.limit))
        sums = {"total": 2 * call.limit, "cut": 1} if took > call.limit else {"total": took}
        return problem.block_of([sums], call).sums


def test_slow_calls_are_cut_short_from_the_first_but_never_in_the_confirmation():
    lab = Timed(lambda x, size, draw: x * size * draw.uniform(0.9, 1.1), [0.1, 1000])
    found = conduct(lab.plan, lab)
    slow = [share for _, weight, share, _ in lab.calls if weight == 1000]
    assert len(slow) == 4 and max(slow) < 15 and slow[-1] < 1.5
    assert {limit for stage, *_, limit in lab.calls if stage == "confirm"} == {float("inf")}
    assert found.verdict.best == "x=0.1"
    assert any(f"stopped {len(slow)} calls" in note for note in found.verdict.notes)


@pytest.mark.parametrize("line", ["score: cost: {}", "instances: *.cnf"])
def test_a_text_that_yaml_misreads_is_to_be_quoted(here, line):
    (here / "c.yaml").write_text(f"problem:\n  command: solver\n  {line}\n")
    with pytest.raises(InputError, match="in quotes"):
        config.load("c.yaml")


def test_a_dry_run_times_the_instances(here, capsys):
    command = [sys.executable, "-S", "-c", "print({instance})"]
    (here / "c.yaml").write_text(json.dumps({"problem": {"command": command, "instances": [1, 2]}}))
    assert main(["c.yaml", "--dry-run"]) == 0
    assert "Estimated time" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"score": r"conflicts: (\d+)"}, "with one {} where the number stands"),
        ({"score": "cpu_seconds", "better": "higher"}, "lower is better"),
        ({"score": "n: {}", "command": None, "function": "f.py:f"}, "only a command has this"),
    ],
)
def test_faults_are_named(keys, message):
    with pytest.raises(InputError, match=message):
        config.load({"problem": {"command": "solver", **keys}})
