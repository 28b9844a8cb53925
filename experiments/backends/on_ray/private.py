"""A Ray for one run: on loopback, with its own token, and with no outside contact.

Ray has no supported switch for the first and the last. They rest on two side effects, which are
checked before anything starts, and on its servers' choice of address, which is checked after.
"""

import ipaddress
import logging
import os
import secrets
import site
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from experiments.backends.base import BackendError
from experiments.core.keeper import end_trees

_HOME = "USERPROFILE" if sys.platform == "win32" else "HOME"  # what `~` stands for
_LONGEST_FOLDER = 35  # bytes: Ray adds 68 for its sockets, whose paths may have 103 on any system
_START_ATTEMPTS = 3
_MEGABYTE = 2**20


def short_folder() -> str:
    """A new folder, whose path leaves room for the names of Ray's sockets."""
    if sys.platform == "win32":  # where Ray's sockets are not files
        return tempfile.mkdtemp(prefix="ray-")
    for parent in (None, "/tmp", "/var/tmp", "/dev/shm"):
        with suppress(OSError):
            folder = Path(tempfile.mkdtemp(prefix="ray-", dir=parent)).resolve()
            if len(bytes(folder)) <= _LONGEST_FOLDER:
                return str(folder)
            folder.rmdir()
    raise BackendError("Ray needs a writable TMPDIR with a path of at most 22 characters")


def start(cores: int, folder: str) -> None:
    """Start Ray in `folder`. This is for a relay, which has not imported Ray."""
    _confine(folder)
    import ray

    _check_confinement()
    # Ray gives its agents a fixed 15 seconds to start, which a busy host or a cold disk can miss.
    for attempts_left in reversed(range(_START_ATTEMPTS)):
        try:
            ray.init(
                address="local",
                num_cpus=cores,
                num_gpus=0,
                resources={"TPU": 0},  # of a TPU, Ray would ask the cloud's metadata service
                include_dashboard=False,
                # The default, a third of the memory, is often more than /dev/shm holds.
                object_store_memory=(96 + 8 * cores) * _MEGABYTE,
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
            break
        except Exception as error:  # Ray raises plain exceptions too
            if not attempts_left:
                raise _refusal(f"Ray did not start ({error})") from None
            print(f"it did not start, so trying again: {error}")
            ray.shutdown()
            end_trees(lambda: (server.pid for server in psutil.Process().children()))
    _check_listeners()


def _confine(folder: str) -> None:
    """Set what Ray reads from the environment, some of it while it is imported."""
    # Ray asks the cloud's metadata service where it runs, unless its home has this file.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.pop("RAY_REDIS_ADDRESS", None)
    os.environ.update(
        PYTHONUSERBASE=site.getuserbase(),
        RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO="0",  # or Ray hides the GPUs from users' code
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        # On any system, this keeps Ray from swapping 127.0.0.1 for the address with a route out.
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_TMPDIR=folder,
        RAY_USAGE_STATS_ENABLED="0",
        TETRISAI_HOME=os.path.expanduser("~"),  # noqa: PTH111 - which workers return to
    )
    os.environ[_HOME] = folder


def _check_confinement() -> None:
    import ray

    asker = Path(ray.__file__).parent / "dashboard/modules/usage_stats/usage_stats_head.py"
    if not (asker.is_file() and b'"~/ray_bootstrap_config.yaml"' in asker.read_bytes()):
        raise _refusal(f"Ray {ray.__version__} cannot be kept from the cloud's metadata service")
    if not _is_loopback(ray.util.get_node_ip_address()):
        raise _refusal(f"Ray {ray.__version__} cannot be kept on loopback")


def _check_listeners() -> None:
    relay = psutil.Process()
    for process in (relay, *relay.children(recursive=True)):
        with suppress(psutil.Error):
            for link in process.net_connections():
                if link.status == psutil.CONN_LISTEN and not _is_loopback(link.laddr[0]):
                    raise _refusal(f"Ray listens beyond loopback, on {link.laddr[0]}")


def _is_loopback(host: str) -> bool:
    return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback


def _refusal(reason: str) -> BackendError:
    return BackendError(f"{reason}; --backend processes needs no Ray")
