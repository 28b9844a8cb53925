"""Starts, resumes or extends a run."""

import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

from experiments.backends import Backend, check_options, open_backend
from experiments.config import Experiment, load
from experiments.config.plan import Plan
from experiments.config.raw import Config, Overrides
from experiments.core.files import short_hash
from experiments.core.problem import Candidate
from experiments.core.progress import Observer
from experiments.results import Run
from experiments.runner.dispatcher import kind_of
from experiments.runner.driver import Driver
from experiments.runner.identity import identity
from experiments.runner.pacing import Clock, Pause
from experiments.runner.publisher import Publisher
from experiments.store import check_ours, holds_work
from experiments.store.formats import pack_record, unpack_record
from experiments.store.lock import hold_lock
from experiments.store.manifest import Manifest, check_identity, continued, read_manifest
from experiments.terminal import open_observer
from tetrisai.inputs import as_duration, as_path

log = logging.getLogger(__name__)

EXIT_PAUSED = 75

_MOST_FINGERPRINTS = 8  # every worker plays them all before its first block

Fingerprints = Sequence[tuple[Candidate, str]]


def run(
    config: Config | Experiment,
    *,
    out: str | os.PathLike[str] | None = None,
    backend: str = "ray",
    workers: int | None = None,
    address: str | None = None,
    overrides: Overrides = (),
    time_limit: float | str | None = None,
    progress: bool = True,
) -> Run:
    """Run an experiment, playing only what its folder does not hold already.

    Args:
        config: The path of a config, the name of a ready one, or a mapping.
        out: The folder of the results; by default `results/<the config's name>`.
        backend: "ray", or "inline" to play in this process. The numbers are the same.
        workers: How many to start; by default one for each core that this process may use.
        address: That of a Ray cluster to use instead.
        overrides: Changes to the config, such as `{"measure.pieces": 1e6}`.
        time_limit: Seconds, or a text such as "8h", after which the run is returned as "paused".
        progress: Whether to show it.

    Raises:
        InputError: The config is wrong, or the folder is in use or holds something else.
        SystemExit: With code 75, once the run has been paused by SIGTERM.
    """
    pause = Pause(time.monotonic, None if time_limit is None else as_duration(time_limit))
    backend = check_options(backend, workers=workers, address=address)
    if not isinstance(config, Experiment):
        config = load(config, overrides)
    elif overrides:
        raise TypeError("an experiment that is already loaded takes no overrides")
    folder = Path("results", config.name) if out is None else as_path(out)
    start = partial(open_backend, backend, config.plan.problem, workers=workers, address=address)
    with pause.on_signals(), open_observer(config.name) if progress else nullcontext() as observer:
        result = run_in(folder, config, start, pause=pause, observer=observer)
        if result.state == "paused":
            cause = "SIGTERM" if pause.terminated else "the time limit"
            log.info("Paused by %s. The same command resumes the run in %s.", cause, folder)
    if pause.terminated and result.state == "paused":
        raise SystemExit(EXIT_PAUSED)  # a script that makes several runs must not start the next
    return result


def run_in(
    folder: Path,
    experiment: Experiment,
    start_backend: Callable[[Fingerprints], Backend],
    *,
    pause: Pause,
    observer: Observer | None = None,
    clock: Clock = time.monotonic,
) -> Run:
    """The run proper, on any backend and by any clock. The quickest refusals come first."""
    planned = experiment.plan
    check_ours(folder)
    with hold_lock(folder):
        stored = read_manifest(folder) if holds_work(folder) else None
        if stored:
            check_identity(folder, stored, identity(planned))
        log.info("%s: %s", experiment.name, planned.description)
        fingerprints = {
            key: (sample, experiment.plan.problem.fingerprint(sample))
            for key, sample in _samples(planned).items()
        }
        manifest = _manifest(
            experiment, planned, {k: mark for k, (_, mark) in fingerprints.items()}
        )
        if stored:
            manifest = continued(folder, stored, manifest)
        publisher = Publisher(folder, experiment, manifest, stored)
        start = partial(start_backend, list(fingerprints.values()))
        driver = Driver(planned, publisher, start, pause=pause, observer=observer, clock=clock)
        return driver.drive()


def _samples(planned: Plan) -> dict[str, Candidate]:
    """One player of each kind, by a key that stays the same when the engine changes."""
    firsts: dict[str, Candidate] = {}
    for candidate in (planned.problem.baseline, *planned.candidates.values()):
        firsts.setdefault(kind_of(candidate), candidate)
    samples = {first.digest: first for first in islice(firsts.values(), _MOST_FINGERPRINTS)}
    for fitter, _ in islice(planned.fits.values(), 1):
        samples["fit"] = fitter.sample()
    return samples


def _scope(planned: Plan) -> str:
    """Changes when a run is extended, but not when its config is reworded or moved."""
    return short_hash(
        [planned.count, planned.most_work, planned.measure.precision, planned.measure.racing],
        sorted(candidate.digest for candidate in planned.candidates.values()),
        [(axis.name, axis.low, axis.high, axis.count, axis.listed) for axis in planned.axes],
        [(fitter.settings, fitter.steps) for fitter, _ in planned.fits.values()],
    )


def _manifest(experiment: Experiment, planned: Plan, fingerprints: Mapping[str, str]) -> Manifest:
    problem = experiment.plan.problem
    manifest = Manifest(
        name=experiment.name,
        seed=experiment.plan.seed,
        title=problem.title,
        game=problem.game,
        metric=problem.metric,
        unit=problem.unit,
        block_size=problem.block_size,
        histogram_label=problem.histogram_label,
        config=experiment.config,
        identity=identity(planned),
        scope=_scope(planned),
        fingerprints=fingerprints,
    )
    return unpack_record(Manifest, pack_record(manifest))  # as it will compare once it is stored
