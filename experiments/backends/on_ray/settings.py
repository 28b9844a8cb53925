"""What a relay sets in its environment before it imports Ray, for a private Ray and a cluster."""

from experiments.backends.relay import ATTEMPTS

DRIVER_SETTINGS = {
    # Under `uv run`, Ray would upload the current folder and build an environment per worker.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Ray's compiled code would take SIGTERM over.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    # A task that Ray kills for want of memory would be tried again without end.
    "RAY_task_oom_retries": str(ATTEMPTS - 1),
}
