"""One invocation of a run: the study replayed from its start, until it ends or must pause."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from experiments.backends import Backend, open_backend
from experiments.config.plan import Plan
from experiments.core.problem import Candidate
from experiments.core.progress import Observer, Progress
from experiments.loaded import Run
from experiments.runner.audit import Audit
from experiments.runner.dispatcher import Dispatcher, Errand
from experiments.runner.lab import Lab
from experiments.runner.pacing import Clock, Pause, Paused, Periodic, Speedometer
from experiments.runner.publisher import Publisher
from experiments.store import Store
from experiments.study import Course

log = logging.getLogger(__name__)

_SHOW_SECONDS = 0.25
_SAVE_SECONDS = 1.0
_RANK_SECONDS = 1.0
_REPORT_SECONDS = 10.0
_WORTH_WORKERS = 10.0  # seconds of play: less is done sooner than they start
_START_SECONDS = 10.0  # after which no result from a user's call is no sign of a slow start


class Driver:
    def __init__(
        self,
        plan: Plan,
        store: Store,
        publisher: Publisher,
        start_backend: Callable[[], Backend],
        *,
        pause: Pause,
        observer: Observer | None,
        clock: Clock,
    ) -> None:
        self._plan, self._store, self._publisher = plan, store, publisher
        self._pause, self._observer, self._clock = pause, observer, clock
        self._started = self._backend_started = clock()
        self._earlier = publisher.status.progress
        self._speedometer, self._fit_speedometer = Speedometer(clock), Speedometer(clock)
        self._playing = False  # a run that only replays its study leaves the folder as it is
        self._workers: int | None = None
        self._audited = 0  # the jobs that were done before it began to play
        self._ranked: object = None  # the latest standing that is in the tables
        self._reported: object = None  # and in the report
        self._closing = ExitStack()
        self._audit = Audit(publisher.folder, plan, store, self._earlier.cpu_seconds)
        self._dispatcher = Dispatcher(partial(self._start, start_backend))
        self._duties = (
            Periodic(self._show, clock, _SHOW_SECONDS),
            Periodic(self._save, clock, _SAVE_SECONDS, share=0.1),
            Periodic(self._rank, clock, _RANK_SECONDS),
            Periodic(self._report, clock, _REPORT_SECONDS),
        )

    def drive(self) -> Run:
        with self._closing:  # results are saved before the backend closes, which takes a while
            try:
                while not self._follow_study():
                    self._lab.failures.pardon()
                    self._dispatcher.drain()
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
            asked = self._lab.measuring.asked
            return self._publisher.finish(self._course.findings(), asked, self._progress())

    def _follow_study(self) -> bool:
        """Answer the study from its start to its end, unless a stored failure has healed."""
        self._lab, self._course = Lab(self._plan, self._store), Course(self._plan)
        while request := self._course.request:
            errand = self._lab.take_on(request)
            if not errand.is_done():
                if not self._passes_audit(self._dispatcher):
                    return False
                self._begin()
            self._course.tell(self._complete(errand, self._dispatcher))
        return self._passes_audit(self._dispatcher_for_little(), winner=self._course.leader[1])

    def _complete(self, errand: Errand, dispatcher: Dispatcher) -> Any:
        while not errand.is_done():
            errand.feed(dispatcher)
            self._attend(dispatcher)
            dispatcher.collect()
        return errand.answer()

    def _passes_audit(self, dispatcher: Dispatcher, winner: Candidate | None = None) -> bool:
        steps, answer = self._audit.check(self._lab, winner), None
        try:
            while True:
                answer = self._complete(self._lab.take_on(steps.send(answer)), dispatcher)
        except StopIteration as end:
            return bool(end.value)

    def _dispatcher_for_little(self) -> Dispatcher:
        """A finished run is checked in this process, unless that would take long."""
        if self._playing or self._audit.seconds > _WORTH_WORKERS:
            return self._dispatcher
        return Dispatcher(
            lambda: self._closing.enter_context(open_backend("inline", self._plan.problem, ()))
        )

    def _start(self, start_backend: Callable[[], Backend]) -> Backend:
        if self._pause.is_due(awaiting_first_result=True):
            raise Paused
        backend = self._closing.enter_context(start_backend())
        log.info("Playing on %s", backend.description)
        self._backend_started = self._clock()
        return backend

    def _begin(self) -> None:
        """The workers start first, so that a run which cannot have them leaves the folder alone."""
        if not self._playing and self._dispatcher.backend:
            self._publisher.begin(self._progress())
            self._playing, self._audited = True, self._dispatcher.jobs_done

    def _attend(self, dispatcher: Dispatcher) -> None:
        before, self._workers = self._workers, dispatcher.backend.workers
        if self._workers == 0 and before != 0:
            log.warning("No worker is left. Finished work is saved; waiting for a node to join.")
        elif before == 0 and self._workers > 0:
            log.info("Workers are back: %d", self._workers)
        compiles = self._plan.problem.unit != "calls"
        starting = compiles or self._clock() - self._backend_started < _START_SECONDS
        has_result = self._playing and dispatcher.jobs_done > self._audited
        if self._pause.is_due(
            awaiting_first_result=starting and self._workers > 0 and not has_result
        ):
            raise Paused
        for duty in self._duties if self._playing else ():
            duty.do_if_due()

    def _stop_for_now(self) -> Run:
        self._store.save()
        self._show()
        problem = self._plan.problem
        if not self._dispatcher.jobs_done and (code := problem.outside_code(problem.baseline)):
            log.warning("%s has given no result in all this time: it is slow, or it hangs.", code)
        findings = self._course.findings()
        return self._publisher.pause(replace(findings, verdict=None), self._progress())

    def _save_interrupted(self) -> None:
        if self._playing:
            self._store.save()
            self._publisher.note("interrupted", self._progress())
            log.info("Stopped. Finished work is saved, and the same command resumes the run.")

    def _show(self) -> None:
        if self._observer and self._playing:
            self._observer.update(self._progress())

    def _save(self) -> None:
        self._store.save()
        self._publisher.note("running", self._progress())

    def _rank(self) -> None:
        if self._course.standing is not self._ranked:
            self._ranked = self._course.standing
            self._publisher.write_standing(self._course.findings())

    def _report(self) -> None:
        if self._reported is not self._ranked:
            self._reported = self._ranked
            self._publisher.write_report(self._publisher.status)

    def _progress(self) -> Progress:
        tally, course = self._lab.tally, self._course
        return Progress(
            unit=self._plan.problem.unit,
            stage=tally.stage,
            sets_done=tally.sets_done,
            sets=tally.sets,
            work_done=tally.work_done,
            work_left=max(course.work_planned - tally.work_done, 0) if course.request else 0,
            rate=self._speedometer.read(tally.work_played),
            leader=course.leader[0] if course.standing.begun else None,
            workers=self._workers or 0,
            seconds=self._earlier.seconds + self._clock() - self._started,
            cpu_seconds=self._earlier.cpu_seconds + self._dispatcher.cpu_seconds,
            fit_steps_done=tally.fit_steps_done,
            fit_steps_left=tally.fit_steps - tally.fit_steps_done,
            fit_rate=self._fit_speedometer.read(tally.fit_steps_played),
        )
