import pytest

from experiments.backends import usable_cores
from experiments.backends.cores import cgroup_quotas

V2_MOUNT = "30 25 0:26 / {root} rw - cgroup2 cgroup2 rw\n"
V1_MOUNT = "31 25 0:27 /docker/1 {root} rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"


@pytest.fixture
def big_host(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 192)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(192), raising=False)
    monkeypatch.setattr("experiments.backends.cores.cgroup_quotas", lambda _: [])
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("1", (1, "SLURM_CPUS_PER_TASK"))]
    + [(value, (192, "this machine's cores")) for value in ("500", "0", "", "4(x2)")],
)
def test_slurms_allocation_counts_where_it_is_a_limit(big_host, monkeypatch, value, expected):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", value)
    assert usable_cores() == expected


def test_a_pod_of_two_cores_on_a_big_host_has_two(big_host, monkeypatch):
    monkeypatch.setattr("experiments.backends.cores.cgroup_quotas", lambda _: [8, 2])
    assert usable_cores() == (2, "the cgroup's CPU quota")


@pytest.mark.parametrize(
    ("membership", "mount", "files", "expected"),
    [
        ("0::/a/b", V2_MOUNT, {"a/b/cpu.max": "max 100000", "a/cpu.max": "150000 100000"}, [2]),
        ("0::/", V2_MOUNT, {"cpu.max": "10000 100000"}, [1]),
        (
            "4:cpu,cpuacct:/docker/1",
            V1_MOUNT,
            {"cpu.cfs_quota_us": "300000", "cpu.cfs_period_us": "100000"},
            [3],
        ),
        ("4:cpu:/docker/1", V1_MOUNT, {"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "1000"}, []),
    ],
)
def test_cgroup_quotas_are_found_at_any_level(tmp_path, membership, mount, files, expected):
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / "mountinfo").write_text(mount.format(root=tmp_path / "fs"))
    for name, content in files.items():
        (tmp_path / "fs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "fs" / name).write_text(content + "\n")
    assert cgroup_quotas(tmp_path) == expected
