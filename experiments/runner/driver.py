"""One invocation of a run: the study replayed from its start, until it ends or must pause."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from experiments.backends import Backend
from experiments.backends.local import InlineBackend
from experiments.config.plan import Plan
from experiments.core.progress import Observer, Periodic, Progress
from experiments.loaded import Run
from experiments.runner.audit import Audit, Healed
from experiments.runner.dispatcher import Backlog, Dispatcher
from experiments.runner.explainer import Explainer
from experiments.runner.lab import Lab
from experiments.runner.pacing import Pause, Paused, Stopwatch
from experiments.runner.publisher import Publisher
from experiments.store import Store
from experiments.store.outputs import State
from experiments.study.course import Conduct

log = logging.getLogger(__name__)

_SHOW_SECONDS = 0.25
_SAVE_SECONDS = 1.0
_RANK_SECONDS = 5.0  # so a shorter run draws up its tables and its report only once
_RESTATE_SECONDS = 1.5, 60.0  # at first and at last, since each time costs some megabytes
_WORTH_WORKERS = 10.0  # seconds of play: less is done sooner than they start
_START_SECONDS = 10.0  # after which no result from a user's call is no sign of a slow start


class Driver:
    def __init__(
        self,
        plan: Plan,
        store: Store,
        publisher: Publisher | Explainer,
        start_backend: Callable[[], Backend],
        pause: Pause,
        observer: Observer | None,
        stopwatch: Stopwatch,
        conduct: Conduct | None = None,  # of another study than the plan's own
    ) -> None:
        self._conduct = conduct
        self._live = publisher if isinstance(publisher, Publisher) else None  # follows the study
        self._plan, self._store, self._publisher = plan, store, publisher
        self._pause, self._observer, self._clock = pause, observer, stopwatch.clock
        self._stopwatch, self._earlier = stopwatch, stopwatch.earlier
        self._backend_started = self._clock()
        self._playing = False  # a run that only replays its study leaves the folder as it is
        self._workers: int | None = None
        self._audited = 0  # the jobs that were done before it began to play
        self._ranked = 0  # the version of the standing in the tables and the report
        self._closing = ExitStack()
        self._audit = Audit(publisher.folder, plan, store, self._earlier.cpu_seconds)
        self._dispatcher = Dispatcher(partial(self._start, start_backend))
        self._duties: list[Periodic] = []
        self._last_news = time.time()

    def drive(self) -> Run:
        with self._closing:  # results are saved before the backend closes, which takes a while
            try:
                self._follow_study()
            except BaseException as error:
                # A batch system sends SIGTERM to every process, which takes the workers down.
                lost_workers = isinstance(error, Exception) and self._pause.terminated
                if isinstance(error, Paused) or lost_workers:
                    return self._stop_for_now()
                with suppress(OSError):  # which would hide the first error
                    self._save_interrupted()
                raise
            self._store.save()
            self._show()
            findings, asked = self.lab.course.findings(), self.lab.measuring.asked
            return self._publisher.finish(findings, asked, self._progress())

    def _follow_study(self) -> None:
        self.lab = Lab(self._plan, self._store, self._stopwatch, self._conduct)
        with suppress(Healed):
            for work in self.lab.follow_study():
                if not self._playing:
                    self._check_store(self._dispatcher)
                    self._begin()
                self._turn(work, self._dispatcher)
            self._check_store(self._dispatcher_for_little())
            return
        self._dispatcher.drain()
        self._follow_study()

    def _check_store(self, dispatcher: Dispatcher) -> None:
        for work in self._audit.check(self.lab):
            self._turn(work, dispatcher)

    def _turn(self, work: tuple[Backlog, ...], dispatcher: Dispatcher) -> None:
        dispatcher.feed(*work)
        self._attend(dispatcher)
        done = dispatcher.jobs_done
        dispatcher.collect()
        if dispatcher.jobs_done > done:
            self._last_news = time.time()

    def _dispatcher_for_little(self) -> Dispatcher:
        """A finished run is checked in this process, unless that would take long."""
        if self._playing or self._audit.seconds > _WORTH_WORKERS:
            return self._dispatcher
        return Dispatcher(lambda: self._closing.enter_context(InlineBackend(self._plan.problem)))

    def _start(self, start_backend: Callable[[], Backend]) -> Backend:
        self._pause.check()
        backend = self._closing.enter_context(start_backend())
        log.info("Playing on %s", backend.description)
        self._backend_started = self._clock()
        return backend

    def _begin(self) -> None:
        """The workers start first, so that a run which cannot have them leaves the folder alone."""
        _ = self._dispatcher.backend
        self._duties = [
            Periodic(self._show, self._clock, _SHOW_SECONDS),
            Periodic(self._save, self._clock, _SAVE_SECONDS, share=0.1),
        ]
        if publisher := self._live:
            publisher.begin(self._progress())
            rank = partial(self._rank, publisher)
            if publisher.has_report():  # which may give a verdict that no longer stands
                rank()
            self._duties += [
                Periodic(rank, self._clock, _RANK_SECONDS, share=0.03),
                Periodic(publisher.restate, self._clock, *_RESTATE_SECONDS),
            ]
        self._playing, self._audited = True, self._dispatcher.jobs_done
        self._show()

    def _attend(self, dispatcher: Dispatcher) -> None:
        before, self._workers = self._workers, dispatcher.backend.workers
        if self._workers == 0 and before != 0:
            log.warning("No worker is left. Finished work is saved; waiting for a node to join.")
        elif before == 0 and self._workers > 0:
            log.info("Workers are back: %d", self._workers)
        compiles = hasattr(self._plan.problem, "fingerprint")
        starting = compiles or self._clock() - self._backend_started < _START_SECONDS
        has_result = self._playing and dispatcher.jobs_done > self._audited
        self._pause.check(awaiting_first_result=starting and self._workers > 0 and not has_result)
        for duty in self._duties:
            duty.do_if_due()

    def _stop_for_now(self) -> Run:
        self._store.save()
        self._show()
        problem = self._plan.problem
        if not self._dispatcher.jobs_done and (code := problem.outside_code(problem.baseline)):
            log.warning("%s has given no result in all this time: it is slow, or it hangs.", code)
        findings = replace(self.lab.course.findings(), verdict=None)
        return self._publisher.pause(findings, self._progress())

    def _save_interrupted(self) -> None:
        if self._playing:
            self._save("interrupted")
            if self._live:
                self._live.restate()
            log.info("Stopped. Finished work is saved, and the same command resumes the run.")

    def _show(self) -> None:
        if self._observer and self._playing:
            self._observer(self._progress())

    def _save(self, state: State = "running") -> None:
        self._store.save()
        if self._live:
            self._live.note(state, self._progress())

    def _rank(self, publisher: Publisher) -> None:
        if self._ranked != (version := self.lab.course.standing.version):
            self._ranked = version
            publisher.write_standing(self.lab.course.findings())
            publisher.write_report(publisher.status)

    def _progress(self) -> Progress:
        return replace(
            self.lab.progress(),
            workers=self._workers or 0,
            last_news=self._last_news,
            seconds=self._stopwatch.seconds,
            cpu_seconds=self._earlier.cpu_seconds + self._dispatcher.cpu_seconds,
        )
