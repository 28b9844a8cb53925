import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import experiments
from experiments.backends import BackendError
from tests.runner.helpers import (
    SEARCHES,
    SWEEP,
    ShuffledBackend,
    assert_same_results,
    change_a_digit,
    cut_in_half,
    toy_config,
)
from tests.toy import Toy
from tetrisai.errors import InputError
from tetrisai.inputs import dump_yaml

ROOT = Path(__file__).parents[2]


@pytest.fixture
def live_sweep(tmp_path, request):
    """A sweep in a process group of its own, once it has saved its first blocks."""
    backend = getattr(request, "param", "inline")
    (config := tmp_path / "toy.yaml").write_text(dump_yaml(toy_config()))
    command = [sys.executable, "-m", "tests.runner.slow_sweep", config, "--backend", backend]
    with subprocess.Popen(
        [*command, "--workers", "2", "--out", tmp_path / "run"],
        cwd=ROOT,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell ignores Ctrl-C for a job in the background, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as sweep:
        while not any((tmp_path / "run").glob("blocks/*.parquet")):
            assert sweep.poll() is None, sweep.stderr.read()
            time.sleep(0.05)
        yield sweep
        sweep.kill()


@pytest.mark.parametrize(
    "names",
    [["stages", "learn"], pytest.param(["sweep", "cma_es", "mirrored"], marks=pytest.mark.slow)],
)
def test_a_run_killed_at_many_random_points_ends_as_an_undisturbed_one(tmp_path, names):
    command = [sys.executable, "-m", "tests.runner.killer", tmp_path, "1", *names]
    kills = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout.split()
    assert sum(map(int, kills)) >= 15
    for name in names:
        run = experiments.load(tmp_path / name)
        assert_same_results(run, experiments.load(tmp_path / f"{name}-undisturbed"))
        assert len(pd.read_parquet(run.path / "blocks")) == len(run.blocks)
        assert (run.path / "report.html").read_text() == "<html>finished</html>"
        assert not list(run.path.rglob("*.tmp"))


@pytest.mark.parametrize(
    ("live_sweep", "number", "code", "state"),
    [
        ("processes", signal.SIGTERM, 75, "paused"),
        ("inline", signal.SIGINT, 130, "interrupted"),
    ],
    ids=["SIGTERM", "Ctrl-C"],
    indirect=["live_sweep"],
)
def test_a_signal_loses_no_saved_work_and_leaves_no_lock(
    live_sweep, run_toy, played, tmp_path, number, code, state
):
    os.killpg(live_sweep.pid, number)
    assert "Traceback" not in live_sweep.communicate(timeout=60)[1]
    stopped = experiments.load(tmp_path / "run")
    assert (live_sweep.returncode, stopped.state) == (code, state)
    resumed = run_toy(SWEEP)
    assert 0 < len(stopped.blocks) == len(resumed.blocks) - len(played)
    assert_same_results(resumed, run_toy(SWEEP, out="undisturbed"))


def test_a_second_writer_is_told_who_holds_the_folder_until_that_one_is_killed(
    live_sweep, run_toy, tmp_path, monkeypatch
):
    monkeypatch.setattr("experiments.store.lock._WATCHING", 0.2)
    live_sweep.send_signal(signal.SIGSTOP)  # so that it cannot finish meanwhile
    with pytest.raises(InputError, match=f"in use by process {live_sweep.pid} on node-17, since"):
        run_toy(SWEEP)
    assert experiments.load(tmp_path / "run").state == "running"
    live_sweep.kill()
    live_sweep.wait()
    assert experiments.load(tmp_path / "run").state == "interrupted"
    assert_same_results(run_toy(SWEEP), run_toy(SWEEP, out="undisturbed"))


@pytest.mark.parametrize("error", [KeyboardInterrupt, BackendError])
def test_an_error_saves_every_block_that_had_arrived(run_shuffled, monkeypatch, tmp_path, error):
    collect, arrived = ShuffledBackend.collect, []

    def fail_soon(backend, timeout):
        if len(arrived) >= 10:
            raise error
        [done] = collect(backend, timeout)
        backend.now = 0  # no save falls due
        arrived.extend(done.results)
        return [done]

    monkeypatch.setattr(ShuffledBackend, "collect", fail_soon)
    with pytest.raises(error):
        run_shuffled()
    assert len(experiments.load(tmp_path / "run").blocks) == len(arrived)


@pytest.mark.parametrize(
    ("method", "workers_die"), [("fingerprint", False), ("play", False), ("play", True)]
)
def test_sigterm_pauses_a_script_and_its_handler_is_put_back(
    run_toy, monkeypatch, tmp_path, method, workers_die
):
    original, handler = getattr(Toy, method), signal.getsignal(signal.SIGTERM)

    def terminate(*given):
        signal.raise_signal(signal.SIGTERM)
        if workers_die:
            raise BackendError("the workers got the signal too")
        return original(*given)

    monkeypatch.setattr(Toy, method, terminate)
    with pytest.raises(SystemExit, match="75"):
        run_toy(SWEEP)
    assert experiments.load(tmp_path / "run").state == "paused"
    assert signal.getsignal(signal.SIGTERM) is handler


def test_a_ctrl_c_that_a_compiler_swallows_still_stops_the_run(run_toy, monkeypatch):
    def compile_kernels(*_):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return "fingerprint"

    monkeypatch.setattr(Toy, "fingerprint", compile_kernels)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run_toy()
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


@pytest.mark.parametrize("part", ["blocks", "histograms"])
def test_a_cut_file_is_named_and_only_its_blocks_are_played_again(
    run_toy, run_shuffled, played, caplog, part
):
    folder = run_shuffled()[0].path
    newest = max((folder / part).iterdir())
    lost = len(pd.read_parquet(newest))
    cut_in_half(newest)
    (empty := folder / part / ".00000099-00000099.parquet.0a0a0a0a.tmp").touch()
    played.clear()
    repaired = run_toy(SWEEP)
    assert f"{newest} is damaged" in caplog.text
    assert len(played) == lost
    assert not empty.exists()
    assert len(pd.read_parquet(folder / "blocks")) == len(repaired.blocks)
    assert_same_results(repaired, run_toy(SWEEP, out="undisturbed"))


@pytest.mark.parametrize(
    ("search", "harm"),
    [pytest.param("mirrored", Path.unlink, marks=pytest.mark.slow), ("learn", cut_in_half)],
)
def test_any_file_can_be_rebuilt(run_toy, search, harm):
    folder = (expected := run_toy(SEARCHES[search])).path
    files = [*folder.glob("tables/*"), *folder.glob("*.yaml")]
    files += [folder / name for name in ("summary.csv", "report.html", "replay.json")]
    derived = {path: path.read_bytes() for path in files}
    for path in sorted(folder.rglob("[!.]*.*")):
        harm(path)
        with suppress(InputError):  # but no other error
            experiments.load(folder)
        run_toy(SEARCHES[search])
        assert {path: path.read_bytes() for path in derived} == derived
    assert_same_results(experiments.load(folder), expected)


@pytest.mark.parametrize("name", ["manifest.json", "status.json"])
@pytest.mark.parametrize("harm", [cut_in_half, change_a_digit, Path.unlink])
def test_a_damaged_record_is_noticed_and_strands_no_work(run_toy, played, caplog, name, harm):
    expected = run_toy(SWEEP)
    played.clear()
    harm(expected.path / name)
    if harm != Path.unlink:
        with pytest.raises(InputError, match=f"{name} is damaged"):
            experiments.load(expected.path)
    assert_same_results(run_toy(SWEEP), expected)
    assert played == []


def test_the_loss_of_both_records_strands_no_work(run_toy, played):
    expected = run_toy(SWEEP)
    played.clear()
    for name in ("manifest.json", "status.json"):
        (expected.path / name).unlink()
    assert (run_toy(SWEEP).verdict, played) == (expected.verdict, [])


@pytest.mark.parametrize("other", [{"seed": 2}, {"problem": {"weights": {"b": 3}}}])
def test_a_lost_manifest_lets_no_other_experiment_in(run_toy, other):
    (run_toy(SWEEP).path / "manifest.json").unlink()
    with pytest.raises(InputError, match=r"has changed|different experiment"):
        run_toy(SWEEP, **other)


@pytest.mark.parametrize("writes", [0, 1, 3, 55])
def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(
    run_toy, run_shuffled, monkeypatch, tmp_path, writes
):
    calls = count()

    def fsync(_):
        if next(calls) >= writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match=f"No space.*{tmp_path}"):
        patch.setattr(os, "fsync", fsync)
        run_shuffled()
    assert not list(tmp_path.rglob("*.tmp"))
    assert_same_results(run_toy(SWEEP), run_toy(SWEEP, out="undisturbed"))
