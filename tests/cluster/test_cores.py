import pytest

from experiments.backends.cores import cgroup_quotas, usable_cores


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


def v1(quota):
    return {"cpu,cpuacct/cpu.cfs_quota_us": quota, "cpu,cpuacct/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "150000 100000"}, [2]),
        ("0::/", {"cpu.max": "10000 100000"}, [1]),
        ("5:memory:/docker/1\n4:cpu,cpuacct:/docker/1", v1("300000"), [3]),
        ("4:cpu,cpuacct:/docker/1", v1("-1"), []),
    ],
)
def test_cgroup_quotas_are_found_at_any_level(tmp_path, membership, files, expected):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    for name, content in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert cgroup_quotas(tmp_path) == expected
