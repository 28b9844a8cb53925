"""Starts a private Ray, or joins a cluster, and leaves the process as it was found.

Ray has no supported switch for several of these things, so its version is bounded, and the tests
watch the sockets, signal handlers and processes of a real instance.
"""

import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray._private import ray_constants, services
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]
from ray.core.generated.gcs_pb2 import GcsNodeInfo  # type: ignore[attr-defined]
from ray.exceptions import AuthenticationError, RpcError

from experiments.backends.base import BackendError
from experiments.backends.on_ray.janitor import janitor
from tetrisai.errors import InputError

_LONGEST_FOLDER = 39  # bytes: Ray adds 64 for its sockets, whose paths may have 103 on any system
_START_ATTEMPTS = 3
_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 2
_MEGABYTE = 2**20

_log = logging.getLogger("experiments")


def private_instance(cores: int) -> ExitStack:
    """A Ray for this process alone: on loopback, with its own token, and no outside contact."""
    # Ray gives its agents a fixed 15 seconds to start, which a busy host or a cold disk can miss.
    for attempts_left in reversed(range(_START_ATTEMPTS)):
        folder = _short_folder()
        try:
            return _start_in(folder, cores)
        except Exception as error:  # Ray raises plain exceptions too
            failure = error
        if attempts_left:
            _log.warning("Ray did not start, so trying again: %s", _gist(str(failure)))
    raise BackendError(f"Ray did not start ({failure}); --backend inline needs no Ray") from failure


def _start_in(folder: Path, cores: int) -> ExitStack:
    with ExitStack() as cleanup:
        cleanup.callback(_reload_authentication)
        cleanup.enter_context(janitor(folder))
        cleanup.enter_context(_session())
        # Ray asks the cloud's metadata service where it runs, unless its home has this file.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            **_homely_places(),
            "HOME": str(folder),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        with patch.dict(os.environ, environment), _on_loopback(True):
            _init(
                address="local",
                num_cpus=cores,
                num_gpus=0,
                include_dashboard=False,
                # The default, a third of the memory, is often more than /dev/shm holds.
                object_store_memory=(96 + 8 * cores) * _MEGABYTE,
                _temp_dir=str(folder),
            )
        return cleanup.pop_all()


@contextmanager
def cluster_at(address: str) -> Iterator[None]:
    """A connection to a running cluster, of which this machine must be a node."""
    if address == "auto":
        address = _find_cluster()
    loopback = _reach(address)
    if not services.find_node_ids():
        raise InputError(
            f"this machine is no node of a Ray cluster at {address}: run the sweep on one of its "
            f"nodes, submit it as a Ray job, or first run `ray start --address={address}`"
        )
    # One short attempt, instead of twenty long ones.
    patience = {"RAY_gcs_server_port_wait_time_s": "1", "RAY_py_gcs_connect_timeout_s": "5"}
    with _session():
        try:
            with patch.dict(os.environ, patience), _on_loopback(loopback):
                _init(address=address)
        except AuthenticationError as error:
            raise InputError(
                f"the Ray cluster at {address} needs its token: set RAY_AUTH_TOKEN_PATH to a file "
                "that holds it, or RAY_AUTH_MODE=disabled if the cluster has none"
            ) from error
        except (ConnectionError, RuntimeError) as error:
            reason = " ".join(str(error.__cause__ or error).split())
            if "Failed to connect to GCS" in reason:
                reason = "what listens there does not answer as a Ray head does"
            raise InputError(f"cannot join a Ray cluster at {address}: {reason}") from error
        yield


def cluster_cores() -> int | None:
    """The cores of the live nodes, or None if the head does not answer soon.

    `ray.cluster_resources` waits for a dead head until Ray ends this process, and a batch
    system's SIGTERM, which asks the run to pause, ends the head too.
    """
    head = ray._private.worker.global_worker.gcs_client  # type: ignore[attr-defined]
    try:
        nodes = head.get_all_node_info(timeout=_ANSWER_SECONDS, state_filter=GcsNodeInfo.ALIVE)
    except RpcError:
        return None
    return int(sum(node.resources_total.get("CPU", 0) for node in nodes.values()))


@contextmanager
def _session() -> Iterator[None]:
    with patch("ray._private.worker.print_to_stdstream", _pass_on):
        try:
            yield
        finally:
            ray.shutdown()


def _pass_on(news: dict[str, Any], ignore_prefix: bool) -> None:
    """Log the gist of Ray's news, such as a lost node, which it would print to standard output."""
    for message in news["lines"]:
        _log.warning("Ray: %s", _gist(message))


def _gist(message: str) -> str:
    return message.strip().partition("\n")[0].partition(". ")[0]


def _init(**options: Any) -> None:
    _reload_authentication()
    with (
        # Under `uv run`, Ray would upload the current folder and build an environment per worker.
        patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Ray would take SIGTERM over, once in Python and once in C++.
        patch("ray._private.utils.set_sigterm_handler"),
        patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
        # A signal to the driver's group would end a head that is starting, and hang `ray.init`.
        patch.object(services, "ConsolePopen", partial(services.ConsolePopen, process_group=0)),
    ):
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)


@contextmanager
def _on_loopback(wanted: bool) -> Iterator[None]:
    """Keep Ray from swapping 127.0.0.1 for the address that has a route to the internet."""
    routable = ray_constants.ENABLE_RAY_CLUSTER and not wanted
    with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", routable):
        yield


def _reload_authentication() -> None:
    """Ray reads the mode and the token from the environment once, and would keep them."""
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def _homely_places() -> dict[str, str]:
    """What workers with another HOME must still find: the user's packages and compiled kernels."""
    places = {"PYTHONUSERBASE": site.getuserbase()}
    with suppress(RuntimeError):
        places["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    return places


def _short_folder() -> Path:
    usual = tempfile.gettempdir()
    for parent in (usual, "/tmp", "/var/tmp", "/dev/shm"):
        with suppress(OSError):
            folder = Path(tempfile.mkdtemp(prefix="ray-", dir=parent)).resolve()
            if len(bytes(folder)) > _LONGEST_FOLDER:
                folder.rmdir()
                continue
            if parent != usual:
                _log.info("TMPDIR does not suit Ray's sockets, so Ray uses %s", folder)
            return folder
    raise BackendError("Ray needs a writable TMPDIR with a path of at most 26 characters")


def _find_cluster() -> str:
    try:
        return str(services.get_ray_address_from_environment("auto", None))
    except ConnectionError:
        raise InputError("found no Ray cluster on this machine; give it as HOST:PORT") from None


def _reach(address: str) -> bool:
    """Whether `address` is on loopback. If nothing is there, Ray would take minutes to say so."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS) as link:
            return link.getpeername()[0] in ("127.0.0.1", "::1")
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot reach a Ray cluster at {address}: {reason}") from None
