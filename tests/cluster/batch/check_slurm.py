"""The batch scripts on a real Slurm: `make test-slurm`."""

import json
import re
import shutil
from contextlib import suppress

import psutil
import pytest

import experiments
from tests.cluster import gated
from tests.cluster.batch.slurm import BASE, HOSTS, WORK, Slurm
from tests.cluster.gated import tables
from tests.cluster.own_evaluator import write_config
from tests.cluster.probes import alive, wait_until

SWEEP, ARRAY = "configs/cluster/sweep.sbatch", "configs/cluster/array.sbatch"
COMPLETED = ("COMPLETED", "0:0")


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    if not (shutil.which("slurmctld") and shutil.which("slurmd")):
        pytest.exit("first: apt-get install slurmctld slurmd slurm-client munge iproute2")
    gated.register()
    with Slurm(tmp_path_factory.mktemp("slurm")) as slurm:
        (WORK / "toy.yaml").write_text(json.dumps(gated.CONFIG))
        yield slurm


def on_a_laptop(config="toy.yaml", **overrides):
    out = BASE / f"laptop-{config}-{overrides.get('seed')}"
    experiments.run(WORK / config, out=out, backend="inline", overrides=overrides, progress=False)
    return tables(out)


class Gate:
    """Holds up a job's workers on each host."""

    def __init__(self, name):
        self.folders = {host: BASE / host / name for host in HOSTS}
        for folder in self.folders.values():
            folder.mkdir()
            (folder / "hold").touch()

    def held(self, *hosts):
        return [len(list(self.folders[host].glob("held-*"))) for host in hosts]

    def open(self):
        for folder in self.folders.values():
            (folder / "hold").unlink()


def log(job):
    return (WORK / f"slurm-{job}.out").read_text()


def raylets(slurm, host):
    return [process for process in alive(slurm.processes(host)) if process.name() == "raylet"]


def command_lines(slurm):
    lines = []
    for host in HOSTS:
        for process in slurm.processes(host):
            with suppress(psutil.Error):
                lines.append(" ".join(process.cmdline()))
    return "\n".join(lines)


def test_a_wrong_config_fails_the_job_and_is_not_requeued(slurm):
    job = slurm.submit(SWEEP, "toy.yaml", "--set", "measure.peices=1")
    assert slurm.finish(job) == ("FAILED", "2:0")
    assert "did you mean 'pieces'" in log(job)


def test_two_jobs_share_nodes_keep_their_tokens_and_one_outlives_the_other(slurm):
    gate = Gate("shared"), Gate("cancelled")
    kept, cancelled = (
        slurm.submit(
            "--nodelist=n[1-2]", "--nodes=2", SWEEP, "toy.yaml", f"--out={name}", gate=name
        )
        for name in ("shared", "cancelled")
    )
    slurm.wait_while_running(kept, lambda: all(gate[0].held("n1", "n2")))
    slurm.wait_while_running(cancelled, lambda: all(gate[1].held("n1", "n2")))
    settings = [raylet.environ() for raylet in raylets(slurm, "n2")]
    assert [each["RAY_AUTH_MODE"] for each in settings] == ["token"] * 2
    tokens = {each["RAY_AUTH_TOKEN"] for each in settings}
    assert len(tokens) == 2
    written = b"".join(path.read_bytes() for path in BASE.rglob("*") if path.is_file())
    assert not any(token.encode() in written or token in command_lines(slurm) for token in tokens)

    slurm.run("scancel", cancelled)
    assert slurm.finish(cancelled)[0] == "CANCELLED"
    assert experiments.load(WORK / "cancelled").state == "paused"
    gate[0].open()
    assert slurm.finish(kept) == COMPLETED
    assert tables(WORK / "shared") == on_a_laptop()
    wait_until(lambda: "ray" not in command_lines(slurm), seconds=30)
    assert not [path for path in BASE.glob("n?/ray-*/**/*") if path.is_file()]


def test_a_users_evaluator_plays_on_a_node_that_has_none_of_its_files(slurm):
    config = write_config(WORK)
    job = slurm.submit("--nodelist=n[1-2]", "--nodes=2", SWEEP, config, "--out=own")
    assert slurm.finish(job) == COMPLETED
    assert list((BASE / "n2/home/.cache").rglob("*.nbc"))  # so it did play
    assert tables(WORK / "own") == on_a_laptop(config)


def test_a_job_requeues_itself_before_its_time_limit_and_resumes(slurm):
    gate = Gate("requeued")
    options = "--nodelist=n[1-2]", "--nodes=2", "--time=3"  # the warning comes within a minute
    job = slurm.submit(*options, SWEEP, "toy.yaml", "--out=requeued", gate="requeued")
    slurm.wait_for_requeue(job)
    paused = experiments.load(WORK / "requeued")
    assert paused.state == "paused" and len(paused.blocks) > 0
    gate.open()
    slurm.run("scontrol", "update", f"JobId={job}", "TimeLimit=30")
    assert slurm.finish(job) == COMPLETED
    assert f"requeueing job {job}" in log(job)
    assert tables(WORK / "requeued") == on_a_laptop()


def test_each_task_of_an_array_has_its_own_seed_and_folder_and_requeues_alone(slurm):
    gate = Gate("array")
    job = slurm.submit("--array=4-5", "--nodelist=n1", ARRAY, "toy.yaml", "repeats", gate="array")
    slurm.wait_while_running(f"{job}_5", lambda: gate.held("n1") == [2])
    slurm.run("scancel", "--batch", "--signal=USR1", f"{job}_5")
    slurm.wait_for_requeue(f"{job}_5")
    gate.open()
    for seed in (4, 5):
        assert slurm.finish(f"{job}_{seed}") == COMPLETED
        assert tables(WORK / f"repeats/seed-{seed}") == on_a_laptop(seed=seed)
    assert slurm.job(f"{job}_4")["Restarts"] == "0"
    assert "1 worker (SLURM_CPUS_ON_NODE)" in log(f"{job}_4")


def test_tasks_of_an_array_on_two_nodes_end_apart_and_one_pauses_by_the_default_signal(slurm):
    gate = Gate("apart")
    options = "--array=6-7", "--nodelist=n[1-2]", "--nodes=2"
    job = slurm.submit(*options, ARRAY, "toy.yaml", "apart", gate="apart")
    slurm.wait_while_running(f"{job}_7", lambda: gate.held("n1", "n2") == [2, 2])
    assert slurm.job(f"{job}_7")["JobId"] == job  # so this task could take its sibling along
    slurm.warn(f"{job}_7")
    assert slurm.finish(f"{job}_7") == ("FAILED", "75:0")
    assert experiments.load(WORK / "apart/seed-7").state == "paused"
    assert len(raylets(slurm, "n2")) == 1
    gate.open()
    assert slurm.finish(f"{job}_6") == COMPLETED
    assert tables(WORK / "apart/seed-6") == on_a_laptop(seed=6)


def test_exclusive_nodes_play_on_all_their_cores_however_many(slurm):
    gate = Gate("whole")
    options = "--exclusive", "--nodelist=n1,n3", "--nodes=2"
    job = slurm.submit(*options, SWEEP, "toy.yaml", "--out=whole", gate="whole")
    slurm.wait_while_running(job, lambda: all(gate.held("n1", "n3")))
    for host, cores in {"n1": 2, "n3": 3}.items():
        [raylet] = raylets(slurm, host)
        assert re.search(rf"\bCPU,{cores}\b", " ".join(raylet.cmdline()))
    gate.open()
    assert slurm.finish(job) == COMPLETED


def test_a_node_that_dies_in_the_middle_of_a_task_costs_nothing(slurm):
    """This test comes last."""
    gate = Gate("bereft")
    job = slurm.submit("--nodes=3", SWEEP, "toy.yaml", "--out=bereft", gate="bereft")
    slurm.wait_while_running(job, lambda: all(gate.held(*HOSTS)))
    slurm.hosts["n3"].kill()
    slurm.run("scontrol", "update", "NodeName=n3", "State=DOWN", "Reason=test")
    gate.open()
    assert slurm.finish(job) == COMPLETED
    assert tables(WORK / "bereft") == on_a_laptop()
