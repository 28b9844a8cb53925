"""How many cores this process may really use. Ray's own count ignores affinity and Slurm."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cores() -> tuple[int, str]:
    """The tightest limit on this process, and a few words that say where it comes from."""
    limits = [(os.cpu_count() or 1, "this machine's cores"), *_slurm_limits()]
    if hasattr(os, "sched_getaffinity"):  # which a cgroup's cpuset narrows too
        limits.append((len(os.sched_getaffinity(0)), "the process's CPU affinity"))
    limits += [(cores, "the cgroup's CPU quota") for cores in cgroup_quotas(Path("/proc/self"))]
    return min(limits, key=lambda limit: limit[0])


def _slurm_limits() -> Iterator[tuple[int, str]]:
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"):
        with suppress(KeyError, ValueError):
            if (cores := int(os.environ[name])) > 0:
                yield cores, name


def cgroup_quotas(process: Path) -> list[int]:
    """The quotas, in whole cores, on a process's cgroup and on each cgroup above it."""
    quotas = []
    for folder in _cgroup_folders(process):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # v2, v1
            # No quota is spelt "max" in v2, -1 in v1, and in either by a missing file.
            with suppress(OSError, ValueError):
                words = " ".join((folder / name).read_text() for name in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return quotas


def _cgroup_folders(process: Path) -> Iterator[Path]:
    """Where the cgroups that may limit `process` are mounted. The formats are in proc(5)."""
    try:
        memberships = (process / "cgroup").read_text(errors="replace").splitlines()
        mounts = (process / "mountinfo").read_text(errors="replace").splitlines()
    except OSError:
        return
    groups = {}  # by the type of their file system
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if not controllers:
            groups["cgroup2"] = PurePosixPath(path)
        elif "cpu" in controllers.split(","):
            groups["cgroup"] = PurePosixPath(path)
    for mount in mounts:
        place, _, system = mount.partition(" - ")
        root, mount_point = place.split()[3:5]
        group = groups.get(system.split()[0])
        if group is not None and group.is_relative_to(root):
            inner = group.relative_to(root)
            yield from (Path(mount_point, level) for level in (inner, *inner.parents))
