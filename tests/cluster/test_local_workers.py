"""What a private Ray and the pool of processes both promise.

Ray takes seconds to start, so these tests share one. Those that need a cluster join it.
"""

import ipaddress
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import experiments
from experiments.backends import BackendError, open_backend
from experiments.backends.base import ATTEMPTS
from experiments.backends.local import ProcessBackend
from experiments.backends.on_ray.backend import RayBackend
from experiments.config import load
from experiments.core.jobs import PlayBlock
from experiments.core.problem import Candidate
from tests.cluster.gated import CONFIG, tables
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
from tests.cluster.probes import *

call(open_probe("processes", workers=1), first_time(Path(sys.argv[1]), hang))
"""


@pytest.fixture(scope="module")
def bystanders():
    """The processes that other tests have left."""
    return set(psutil.Process().children(recursive=True))


@pytest.fixture(scope="module", params=["processes", "ray"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def backend(name, bystanders):
    with open_probe(name, workers=2) as backend:
        yield backend


@pytest.fixture
def ray_folder(name, backend):
    if name != "ray":
        return None
    return Path(call(backend, lambda _: os.environ["RAY_TMPDIR"])[0])


@pytest.fixture
def address(name, backend, monkeypatch):
    """That of the shared Ray, whose token this process now has. None for the pool."""

    def look(_):
        import ray

        return ray.get_runtime_context().gcs_address, os.environ["RAY_AUTH_TOKEN"]

    if name != "ray":
        return None
    ((address, token),) = call(backend, look)
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", token)
    return address


only_on_ray = pytest.mark.parametrize("name", ["ray"], indirect=True)
only_in_pool = pytest.mark.parametrize("name", ["processes"], indirect=True)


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


def test_workers_have_the_users_home_and_gpus(backend):
    def look(_):
        return Path.home(), os.environ.get("CUDA_VISIBLE_DEVICES")

    assert call(backend, look) == [look(None)]


def test_rays_workers_run_the_shipped_code_and_the_pools_the_checkout(name, backend):
    def files(_):
        return [sys.modules[name].__file__ for name in ("experiments", "tetrisai", "tests")]

    in_checkout = {Path(file).is_relative_to(ROOT) for file in call(backend, files)[0]}
    assert in_checkout == {name == "processes"}


def test_short_tasks_compile_once_and_are_not_timed_for_it(backend):
    candidate = Candidate({"weights": {}}, {"table": np.ones(100_000)})
    assert set(call(backend, *[total_and_compilations] * 20, candidate=candidate)) == {(1e5, 1)}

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


def test_large_arrays_are_writable_both_ways_and_go_to_ray_once(name, backend):
    arrays = [CountedArrays(table=np.full(200_000, value)) for value in (1.0, 2.0)]
    one, two = (Candidate({"weights": {}}, each) for each in arrays)
    job = Call(lambda candidate: candidate.arrays.get("table", np.zeros(1)))
    for ticket in range(6):
        backend.submit(ticket, [(job, two), (job, PLAIN), (job, one), (job, two)])
    for task in finish(backend, 6):
        assert [table[-1] for table in task.results] == [2, 0, 1, 2]
        assert all(table.flags.writeable for table in task.results)
    assert name != "ray" or [each.pickled for each in arrays] == [1, 1]


def test_more_large_candidates_than_are_kept_each_arrive_as_themselves(backend, monkeypatch):
    monkeypatch.setattr("experiments.backends.on_ray.backend._LARGE_CANDIDATES_KEPT", 4)
    job = Call(lambda candidate: candidate.arrays["table"][0])
    many = [Candidate({"weights": {}}, {"table": np.full(2, n)}) for n in range(12)]
    for ticket, candidate in enumerate(many):
        backend.submit(ticket, [(job, candidate), (job, many[0])])
    assert [task.results for task in finish(backend, 12)] == [[n, 0] for n in range(12)]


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


def test_a_fault_in_the_code_keeps_its_traceback_and_a_missing_library_is_named(name, backend):
    with pytest.raises(ZeroDivisionError, match="in play_here"):
        call(backend, lambda _: 1 / 0)
    if name == "ray":
        with pytest.raises(BackendError, match=r"'not_installed'.*must be installed there"):
            call(backend, lambda _: __import__("not_installed"))


def test_a_killed_worker_costs_nothing(backend, tmp_path):
    (survivor,) = call(backend, first_time(tmp_path / "victim", die))
    assert survivor != int((tmp_path / "victim").read_text())


def test_a_task_that_kills_every_worker_is_given_up(backend, tmp_path):
    def note_and_die(_):
        (tmp_path / str(os.getpid())).touch()
        die()

    with pytest.raises(BackendError, match=r"6 attempts.*(died|killed|exit code)"):
        call(backend, note_and_die)
    assert len(list(tmp_path.iterdir())) == ATTEMPTS


def test_a_worker_that_plays_differently_plays_nothing(tmp_path):
    refusal = pytest.raises(BackendError, match="is usual, not another")
    with open_probe("processes", "another") as other, refusal:
        call(other, lambda _: (tmp_path / "played").touch())
    assert not (tmp_path / "played").exists()


def test_a_run_scores_as_inline_with_a_worker_killed(
    name, address, toy_game, tmp_path, monkeypatch
):
    if name == "ray":  # a user's evaluator, without its file
        experiment = load(tmp_path / write_config(tmp_path), {"measure.pieces": 20_000})
        (tmp_path / "mine.py").unlink()
    else:  # which need not be compiled all over again
        experiment = load({**CONFIG, "problem": {"game": "toy"}})
    experiments.run(experiment, out=tmp_path / "inline", backend="inline", progress=False)

    def kill_the_worker():  # on Ray, a user's code plays in a child of the worker's
        parents = psutil.Process().parents() if name == "ray" else []
        next((each for each in parents if "ray::" in each.name()), psutil.Process()).kill()

    kind = RayBackend if name == "ray" else ProcessBackend
    submit, crash = kind.submit, first_time(tmp_path / "victim", kill_the_worker)

    def submit_with_crash(self, ticket, jobs):
        (job, candidate), *rest = jobs
        submit(self, ticket, [(Then(job, crash), candidate), *rest])

    monkeypatch.setattr(kind, "submit", submit_with_crash)
    options = {"backend": name, "address": address, "workers": 1, "progress": False}
    experiments.run(experiment, out=tmp_path / name, **options)
    assert (tmp_path / "victim").exists()
    assert tables(tmp_path / name) == tables(tmp_path / "inline")


def test_ray_listens_on_loopback_only_and_the_pool_nowhere(name, backend, bystanders):
    call(backend, lambda _: None)
    hosts = [
        ipaddress.ip_address(link.laddr.ip.removeprefix("::ffff:"))
        for process in alive(set(psutil.Process().children(True)) - bystanders)
        for link in process.net_connections()
        if link.status == psutil.CONN_LISTEN
    ]
    assert all(host.is_loopback for host in hosts)
    assert len(hosts) >= 4 if name == "ray" else not hosts


@only_on_ray
def test_ray_keeps_its_token_to_itself(backend, ray_folder):
    (token,) = call(backend, lambda _: os.environ["RAY_AUTH_TOKEN"])
    assert len(token) == 64 and token not in os.environ.values()
    processes = alive(psutil.Process().children(True))
    assert not any(token in " ".join(process.cmdline()) for process in processes)
    files = ray_folder.rglob("*")
    assert not any(token.encode() in file.read_bytes() for file in files if file.is_file())


@only_in_pool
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


@only_on_ray
def test_a_wrong_token_is_refused_with_the_remedy(address, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "0" * 64)
    with pytest.raises(InputError, match=r"needs its token: set .*RAY_AUTH_TOKEN_PATH"):
        open_probe(address=address)


@only_on_ray
def test_a_ray_that_the_program_has_joined_is_used_and_left_free(address, tmp_path):
    command = [sys.executable, "-m", "tests.cluster.ray_user", address, tmp_path / "busy"]
    on_loopback = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    subprocess.run(command, cwd=ROOT, env=on_loopback, check=True, timeout=120)


@only_on_ray
def test_a_run_on_a_cluster_takes_its_variables_along_and_leaves_nothing(
    address, tmp_path, monkeypatch
):
    monkeypatch.setenv("ONLY_HERE", "passed")
    script = "echo $$ $TETRISAI_SCRATCH $ONLY_HERE > draft; mv draft busy; exec sleep 99"
    settings = {"command": ["sh", "-c", script], "folder": tmp_path, "env": ["ONLY_HERE"]}
    problem = load({"problem": settings}).plan.problem
    with open_backend("ray", problem, [], address=address) as guest:
        guest.submit(0, [(PlayBlock("mean", 0, 1, False), problem.baseline)])
        wait_until((tmp_path / "busy").exists)
        pid, scratch, value = (tmp_path / "busy").read_text().split()
        program = psutil.Process(int(pid))
    assert value == "passed"
    wait_until(lambda: not alive([program]) and not Path(scratch).exists(), seconds=30)


def test_closing_ends_a_busy_worker_and_its_program_even_after_a_raylets_death(
    backend, bystanders, ray_folder, tmp_path
):
    """This test comes last."""

    def start_a_program_and_hang(_):
        program = [sys.executable, "-c", "import time; time.sleep(600)"]
        subprocess.Popen(program, start_new_session=True)
        (tmp_path / "busy").touch()
        hang()

    backend.submit(0, [(Call(start_a_program_and_hang), PLAIN)])
    wait_until((tmp_path / "busy").exists)
    processes = set(psutil.Process().children(recursive=True)) - bystanders
    if ray_folder:  # Ray itself would take many seconds to miss it
        next(each for each in alive(processes) if each.name() == "raylet").kill()
        with pytest.raises(BackendError, match="the workers are lost"):
            finish(backend, 1)
    backend.close()
    assert not alive(processes)
    assert not (ray_folder and ray_folder.exists())
