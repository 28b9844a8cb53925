"""Starts, resumes or extends a run."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from experiments.backends import check_options, open_backend, usable_cores
from experiments.backends.base import Backend, Fingerprints
from experiments.backends.sandbox import close_sandbox
from experiments.config import Experiment, load
from experiments.config.plan import Plan
from experiments.config.raw import Config, Overrides
from experiments.core.abilities import Looks
from experiments.core.problem import Problem
from experiments.core.progress import Clock, Observer
from experiments.loaded import Run
from experiments.runner import identity
from experiments.runner.driver import Driver
from experiments.runner.explainer import Explainer
from experiments.runner.looks import advised, look_at_samples
from experiments.runner.pacing import Pause, Paused, Stopwatch
from experiments.runner.publisher import Publisher
from experiments.runner.upgrading import open_store
from experiments.store import check_ours
from experiments.store.lock import hold_lock
from experiments.study.course import Conduct
from experiments.study.explanation import Question, explain
from experiments.terminal.observers import open_observer
from tetrisai.inputs import as_duration, as_path

log = logging.getLogger(__name__)

EXIT_PAUSED = 75

# By folder, the functions that this program has given to its runs, since no folder holds them.
given_objects: dict[Path, Mapping[str, object]] = {}


def run(
    config: Config | Experiment,
    *,
    out: str | os.PathLike[str] | None = None,
    backend: str | None = None,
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
        backend: "ray" (the default), "processes" (the default on Windows), or "inline" to play in
            this process. The numbers are the same.
        workers: How many to start; by default one for each core that this process may use.
        address: That of a Ray cluster to use instead.
        overrides: Changes to the config, such as `{"measure.pieces": 1e6}`.
        time_limit: Seconds, or a text such as "8h", after which the run is returned as "paused".
        progress: Whether to show it.

    Raises:
        InputError: The config is wrong, or the folder is in use or holds something else.
        SystemExit: With code 75, after SIGTERM, once the run has been paused or finished.
    """
    backend = check_options(backend, workers=workers, address=address)
    if not isinstance(config, Experiment):
        config = load(config, overrides)
    elif overrides:
        raise TypeError("an experiment that is already loaded takes no overrides")
    folder = Path("results", config.name) if out is None else as_path(out)
    return launch(config, folder, backend, workers, address, time_limit, progress)


def launch(
    config: Experiment,
    folder: Path,
    backend: str,
    workers: int | None = None,
    address: str | None = None,
    time_limit: float | str | None = None,
    progress: bool = True,
    question: Question | None = None,
) -> Run:
    pause = Pause(time.monotonic, None if time_limit is None else as_duration(time_limit))
    start = partial(open_backend, backend, workers=workers, address=address)
    cores = 1 if backend == "inline" else workers or usable_cores()[0]
    pool = cores if backend == "processes" else 1
    with pause.on_signals(), open_observer(config.name) if progress else nullcontext() as observer:
        result = run_in(
            folder, config, start, question, pause=pause, observer=observer, cores=cores, pool=pool
        )
        if result.state == "paused":
            cause = "SIGTERM" if pause.terminated else "the time limit"
            log.info("Paused by %s. The same command resumes the run in %s.", cause, folder)
    if pause.terminated:
        raise SystemExit(EXIT_PAUSED)  # a script that makes several runs must not start the next
    return result


def run_in(
    folder: Path,
    experiment: Experiment,
    start_backend: Callable[[Problem, Fingerprints], Backend],
    question: Question | None = None,  # about its winner
    *,
    pause: Pause,
    observer: Observer | None = None,
    clock: Clock = time.monotonic,
    cores: int = 1,  # of this machine, that it may use to get ready
    pool: int = 1,  # the workers that the backend will take over
) -> Run:
    """The run proper, on any backend and by any clock. The quickest refusals come first."""
    began = clock()
    check_ours(folder)
    with hold_lock(folder), ExitStack() as cleanup:
        cleanup.callback(close_sandbox)
        experiment, stored, spared = identity.taken_up(folder, experiment)
        if not question:
            with suppress(Paused):  # which the driver then finds
                experiment = advised(experiment, pause.check, 1 if stored else cores, not stored)
            log.info("%s: %s", experiment.name, experiment.plan.description)
            for hint in experiment.plan.hints:
                log.warning("%s", hint)
        plan = experiment.plan
        store = open_store(folder, plan, stored)

        def start() -> Backend:
            found = look_at_samples(plan, Looks.fingerprint, pause.check, cores, pool)
            return start_backend(plan.problem, list(found))

        def driver(plan: Plan, to: Publisher | Explainer, conduct: Conduct | None = None) -> Driver:
            stopwatch = Stopwatch(clock, began, to.status.progress)
            return Driver(plan, store, to, start, pause, observer, stopwatch, conduct)

        if not question:
            result = driver(plan, Publisher(folder, experiment, stored, spared)).drive()
            given_objects[folder.resolve()] = experiment.raw.objects()
            return result
        replay = driver(plan, explainer := Explainer(folder, plan.problem))
        with _quietly():  # or it would tell its whole story again
            if not (result := replay.drive()).verdict:
                return result
        conduct = partial(explain, replay.lab.course.standing, question)
        searchless = Plan(plan.seed, plan.problem, plan.measure, None)
        searchless.rules = plan.stages[-1].rules
        return driver(searchless, explainer, conduct).drive()


@contextmanager
def _quietly() -> Iterator[None]:
    study = logging.getLogger("experiments.study")
    level = study.level
    study.setLevel(logging.WARNING)
    try:
        yield
    finally:
        study.setLevel(level)
