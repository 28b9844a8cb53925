"""Joins a Ray that others have started, by Ray's public interface alone."""

import logging
import os
import socket
import sys

import psutil

from tetrisai.errors import InputError

_CONNECT_SECONDS = 5
# A short attempt or two, instead of twenty long ones.
_IMPATIENCE = {
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_NUM_REDIS_GET_RETRIES": "2",  # for older Rays, which ignore the first
    "RAY_py_gcs_connect_timeout_s": "5",
}


def is_ray_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def own_ray() -> str | None:
    """The address of the Ray that this process is connected to, if any. It imports nothing."""
    ray = sys.modules.get("ray")
    return ray.get_runtime_context().gcs_address if ray and ray.is_initialized() else None


def check_reach(address: str) -> None:
    """Refuse at once what Ray would take minutes to refuse."""
    if address != "auto":
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot reach a Ray cluster at {address}: {reason}") from None
    if not _raylets():
        head = "HOST:PORT" if address == "auto" else address
        raise InputError(
            "this machine is no node of a Ray cluster: run the sweep on one of its nodes, "
            f"submit it as a Ray job, or first run `ray start --address={head}`"
        )


def join(address: str) -> None:
    """Connect to the cluster. This is for a relay, which has not imported Ray."""
    os.environ.update(_IMPATIENCE | os.environ)
    if _is_on_loopback(address):  # or Ray would swap it for the machine's outward address
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray
    from ray.exceptions import AuthenticationError

    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (AuthenticationError, ConnectionError, RuntimeError) as error:
        reason = " ".join(str(error.__cause__ or error).split())
        # Older Rays only quote that error, in the text of another.
        if isinstance(error, AuthenticationError) or AuthenticationError.__name__ in reason:
            raise InputError(
                f"the Ray cluster at {address} needs its token: set RAY_AUTH_MODE=token and "
                "RAY_AUTH_TOKEN_PATH to a file that holds it, or RAY_AUTH_MODE=disabled if it "
                "has none"
            ) from None
        if "Failed to connect to GCS" in reason:
            reason = "what listens there does not answer as a Ray head does"
        raise InputError(f"cannot join a Ray cluster at {address}: {reason}") from None


def _raylets() -> list[list[str]]:
    """The command line of each on this machine, as far as it may be read."""
    processes = (process.info for process in psutil.process_iter(["name", "cmdline"]))
    return [each["cmdline"] or [] for each in processes if each["name"] in ("raylet", "raylet.exe")]


def _is_on_loopback(address: str) -> bool:
    """Whether it is of a cluster whose own nodes know their head as 127.0.0.1."""
    host, _, port = address.rpartition(":")
    head = f"--gcs-address=127.0.0.1:{port}"
    return host in ("127.0.0.1", "localhost") and any(head in words for words in _raylets())
