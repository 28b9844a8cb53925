import ipaddress
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import ray

import experiments
from experiments.backends import BackendError, open_backend
from experiments.backends.on_ray.tasks import RayBackend
from experiments.config import load
from experiments.core.problem import Candidate
from tests.cluster.gated import tables
from tests.cluster.own_evaluator import write_config
from tests.cluster.probes import (
    PLAIN,
    ROOT,
    Call,
    Probe,
    Then,
    alive,
    call,
    die,
    finish,
    first_time,
    hang,
    open_probe,
    wait_until,
)
from tetrisai.errors import InputError

OTHER_DRIVER = """
import sys
from pathlib import Path
from tests.cluster.gated import tables
from tests.cluster.own_evaluator import write_config
from tests.cluster.probes import *

call(open_probe(workers=1), first_time(Path(sys.argv[1]), hang))
"""


@pytest.fixture(scope="module")
def bystanders():
    """The processes that other tests have left."""
    return set(psutil.Process().children(recursive=True))


@pytest.fixture(scope="module")
def backend(bystanders):
    with open_probe(workers=2) as backend:
        yield backend


def total_and_compilations(candidate):
    from tests.cluster.kernels import total

    return total(candidate.arrays["table"]), len(total.signatures)


def test_results_are_those_of_the_inline_backend_in_the_order_of_their_jobs(backend):
    def draw(seed):
        return Call(lambda candidate: np.random.default_rng(seed).random() * candidate.weights["a"])

    def results(backend):
        for ticket in range(10):
            jobs = [(draw(3 * ticket + n), Candidate({"weights": {"a": n + 1}})) for n in range(3)]
            backend.submit(ticket, jobs)
        return [(task.ticket, task.results, len(task.seconds)) for task in finish(backend, 10)]

    assert results(backend) == results(open_backend("inline", Probe(), []))


def test_workers_run_the_shipped_code_and_not_the_checkout(backend):
    def files(_):
        return [sys.modules[name].__file__ for name in ("experiments", "tetrisai", "tests")]

    assert not any(Path(file).is_relative_to(ROOT) for file in call(backend, files)[0])


def test_200_short_tasks_compile_once_and_are_not_timed_for_it(backend):
    candidate = Candidate({"weights": {}}, {"table": np.ones(100_000)})
    assert set(call(backend, *[total_and_compilations] * 200, candidate=candidate)) == {(1e5, 1)}

    def compile_afresh(_):
        import numba

        start = time.thread_time()
        numba.njit(lambda x: x + 1)(1)
        return time.thread_time() - start

    backend.submit(0, [(Call(compile_afresh), PLAIN)])
    (task,) = finish(backend, 1)
    assert task.seconds[0] < task.results[0] / 2


class CountedArrays(dict):
    pickled = 0

    def __reduce__(self):
        self.pickled += 1
        return dict, (dict(self),)


def test_large_arrays_are_sent_once_and_are_writable_both_ways(backend):
    arrays = [CountedArrays(table=np.full(200_000, value)) for value in (1.0, 2.0)]
    one, two = (Candidate({"weights": {}}, each) for each in arrays)
    job = Call(lambda candidate: candidate.arrays.get("table", np.zeros(1)))
    for ticket in range(6):
        backend.submit(ticket, [(job, two), (job, PLAIN), (job, one), (job, two)])
    for task in finish(backend, 6):
        assert [table[-1] for table in task.results] == [2, 0, 1, 2]
        assert all(table.flags.writeable for table in task.results)
    assert [each.pickled for each in arrays] == [1, 1]


def test_an_input_error_arrives_as_itself_and_costs_no_other_result(backend):
    def refuse(_):
        raise InputError("mine.py:7: division by zero", ("problem", "evaluator"))

    backend.submit(0, [(Call(refuse), PLAIN)])
    backend.submit(1, [(Call(lambda _: "kept"), PLAIN)])
    done, errors = [], []
    while not (done and errors):
        try:
            done += backend.collect(1)
        except InputError as error:
            errors.append((type(error), str(error), error.key))
    assert errors == [(InputError, "mine.py:7: division by zero", ("problem", "evaluator"))]
    assert done[0].results == ["kept"]


def test_a_fault_in_the_code_keeps_its_traceback_and_a_missing_library_is_named(backend):
    with pytest.raises(ZeroDivisionError, match="in run_timed"):
        call(backend, lambda _: 1 / 0)
    with pytest.raises(BackendError, match=r"'not_installed'.*must be installed there"):
        call(backend, lambda _: __import__("not_installed"))


def test_a_killed_worker_costs_nothing(backend, tmp_path):
    (survivor,) = call(backend, first_time(tmp_path / "victim", die))
    assert survivor != int((tmp_path / "victim").read_text())


def test_a_task_that_kills_every_worker_is_given_up(backend, monkeypatch):
    monkeypatch.setattr("experiments.backends.on_ray.tasks.RETRIES", 1)
    with open_probe() as guest, pytest.raises(BackendError, match=r"2 attempts.*died"):
        call(guest, die)


def test_a_worker_that_plays_differently_plays_nothing(backend, tmp_path):
    with open_probe("another") as guest, pytest.raises(BackendError, match="is usual, not another"):
        call(guest, lambda _: (tmp_path / "played").touch())
    assert not (tmp_path / "played").exists()


def test_a_ray_that_is_already_running_is_used_and_left_free(backend, tmp_path):
    with open_probe(workers=1) as guest:
        assert guest.description == "1 worker, on the Ray that this process already uses"
        guest.submit(0, [(Call(first_time(tmp_path / "first", hang)), PLAIN)])
        guest.submit(1, [(Call(lambda _: "beyond the one worker asked for"), PLAIN)])
        wait_until((tmp_path / "first").exists)
        assert guest.collect(1) == []
        busy = psutil.Process(int((tmp_path / "first").read_text()))
    wait_until(lambda: not alive([busy]))
    assert call(backend, lambda _: "still there") == ["still there"]
    with pytest.raises(InputError, match="already uses the Ray at"):
        open_probe(address="127.0.0.1:1")


def test_a_users_evaluator_scores_as_inline_without_its_file_and_with_a_worker_killed(
    backend, tmp_path, monkeypatch
):
    experiment = load(tmp_path / write_config(tmp_path), {"measure.pieces": 100_000})
    (tmp_path / "mine.py").unlink()
    experiments.run(experiment, out=tmp_path / "inline", backend="inline", progress=False)

    submit, crash = RayBackend.submit, first_time(tmp_path / "victim", die)

    def submit_with_crash(self, ticket, jobs):
        (job, candidate), *rest = jobs
        submit(self, ticket, [(Then(job, crash), candidate), *rest])

    monkeypatch.setattr(RayBackend, "submit", submit_with_crash)
    experiments.run(experiment, out=tmp_path / "ray", progress=False)
    assert (tmp_path / "victim").exists()
    assert tables(tmp_path / "ray") == tables(tmp_path / "inline")


def test_it_listens_on_loopback_only_and_keeps_its_token_to_itself(backend, bystanders):
    (token,) = call(backend, lambda _: os.environ["RAY_AUTH_TOKEN"])
    processes = [psutil.Process(), *alive(set(psutil.Process().children(True)) - bystanders)]
    hosts = [
        ipaddress.ip_address(link.laddr.ip.removeprefix("::ffff:"))
        for process in processes
        for link in process.net_connections()
        if link.status == psutil.CONN_LISTEN
    ]
    assert len(hosts) >= 4 and all(host.is_loopback for host in hosts)
    assert len(token) == 64 and token not in os.environ.values()
    assert not any(token in " ".join(process.cmdline()) for process in processes)
    files = Path(ray.get_runtime_context().get_temp_dir()).rglob("*")
    assert not any(token.encode() in file.read_bytes() for file in files if file.is_file())


def test_a_killed_driver_leaves_no_process_and_disturbs_no_other_run(backend, tmp_path):
    command = [sys.executable, "-c", OTHER_DRIVER, tmp_path / "busy"]
    with psutil.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL) as driver:
        try:
            wait_until((tmp_path / "busy").exists)
            processes = driver.children(recursive=True)
        finally:
            driver.kill()
    assert int((tmp_path / "busy").read_text()) in [process.pid for process in processes]
    wait_until(lambda: not alive(processes), seconds=20)
    assert call(backend, lambda _: "undisturbed") == ["undisturbed"]


def test_closing_ends_every_process_even_a_busy_one_and_removes_the_files(
    backend, bystanders, tmp_path
):
    """This test comes last."""
    folder = Path(ray.get_runtime_context().get_temp_dir())
    backend.submit(0, [(Call(first_time(tmp_path / "busy", hang)), PLAIN)])
    wait_until((tmp_path / "busy").exists)
    processes = set(psutil.Process().children(recursive=True)) - bystanders
    backend.close()
    assert not alive(processes)
    assert not folder.exists() and not ray.is_initialized()
