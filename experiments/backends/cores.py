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
    limits += [(cores, "the cgroup's CPU quota") for cores in cgroup_quotas(Path("/"))]
    return min(limits, key=lambda limit: limit[0])


def _slurm_limits() -> Iterator[tuple[int, str]]:
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"):
        with suppress(KeyError, ValueError):
            if (cores := int(os.environ[name])) > 0:
                yield cores, name


def cgroup_quotas(root: Path) -> list[int]:
    """The quotas, in whole cores, on our cgroup and on each above it. loky reads only the top."""
    quotas = []
    for folder in _cgroup_folders(root):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # v2, v1
            # No quota is spelt "max" in v2, -1 in v1, and in either by a missing file.
            with suppress(OSError, ValueError):
                words = " ".join((folder / name).read_text() for name in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return quotas


def _cgroup_folders(root: Path) -> Iterator[Path]:
    """A container may have only its own cgroup mounted, which then stands at the top."""
    with suppress(OSError):
        for membership in (root / "proc/self/cgroup").read_text(errors="replace").splitlines():
            _, controllers, path = membership.split(":", 2)  # v2 names no controllers
            top, group = root / "sys/fs/cgroup" / controllers, PurePosixPath(path.lstrip("/"))
            yield from (top / level for level in (group, *group.parents))
