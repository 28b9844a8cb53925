"""Opens a private Ray, and prints what it saw. `test_cramped_host.py` provides the host."""

import json
import logging
import os
import signal
import sys

import psutil

from tests.cluster.probes import call, open_probe


def compilations():
    """Of two dispatchers of one kernel. The second knows only what is on disk."""
    from tests.cluster.kernels import total
    from tetrisai.jit.decorators import kernel

    both = [total, kernel(total.py_func)]
    assert [each((1.0, 2.0)) for each in both] == [3, 3]
    return [len(each.stats.cache_misses) for each in both]


def look(_):
    import ray
    from ray._private.runtime_env.uv_runtime_env_hook import _get_uv_run_cmdline

    return {
        "compilations": compilations(),
        "python": sys.executable,
        "runtime_env": dict(ray.get_runtime_context().runtime_env),
        "under_uv_run": bool(_get_uv_run_cmdline()),
        "folder": os.environ["RAY_TMPDIR"],
    }


def terminate_self():
    os.kill(os.getpid(), signal.SIGTERM)


def main():
    logging.basicConfig(level=logging.INFO)
    caught = []
    signal.signal(signal.SIGTERM, lambda *_: caught.append(1))
    environment = dict(os.environ)
    with open_probe() as backend:
        terminate_self()
        (seen,) = call(backend, look)
        terminate_self()
        seen |= {"description": backend.description, "workers": backend.workers}
    terminate_self()
    facts = seen | {
        "imported_ray": "ray" in sys.modules,
        "signals_caught": len(caught),
        "environment_changes": sorted(dict(environment.items() ^ os.environ.items())),
        "children": [child.cmdline() for child in psutil.Process().children(recursive=True)],
    }
    print(json.dumps(facts))


if __name__ == "__main__":
    main()
