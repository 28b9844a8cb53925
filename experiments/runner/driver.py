"""One invocation of a run: the study replayed from its start, until it ends or must pause."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress

from experiments.backends.base import Backend
from experiments.config.plan import Plan
from experiments.core.progress import Observer, Progress
from experiments.loaded import Run
from experiments.runner.dispatcher import Dispatcher
from experiments.runner.pacing import Clock, Pause, Paused, Periodic, Speedometer
from experiments.runner.publisher import Publisher
from experiments.runner.stored_lab import StoredLab
from experiments.store import Store
from experiments.study import conduct

log = logging.getLogger(__name__)

_SHOW_SECONDS = 0.25
_SAVE_SECONDS = 1.0
_RANK_SECONDS = 1.0
_REPORT_SECONDS = 10.0


class Driver:
    def __init__(
        self,
        plan: Plan,
        publisher: Publisher,
        open_backend: Callable[[], Backend],
        *,
        pause: Pause,
        observer: Observer | None,
        clock: Clock,
    ) -> None:
        self._plan = plan
        self._publisher = publisher
        self._open_backend = open_backend
        self._pause = pause
        self._observer = observer
        self._clock = clock
        self._started = clock()
        self._earlier = publisher.status.progress
        self._speedometer, self._fit_speedometer = Speedometer(clock), Speedometer(clock)
        self._playing = False  # a run that only replays its study leaves the folder as it is
        self._backend_started = 0.0
        self._workers: int | None = None
        self._ranked: object = None  # the latest findings that are in the tables
        self._reported: object = None  # and in the report
        self._closing = ExitStack()
        self._store = Store(publisher.folder)
        self._dispatcher = Dispatcher(self._start_backend)
        self._lab = StoredLab(plan.problem, plan.seed, self._store, self._dispatcher, self._attend)
        self._duties = (
            Periodic(self._show, clock, _SHOW_SECONDS),
            Periodic(self._save, clock, _SAVE_SECONDS, share=0.1),
            Periodic(self._rank, clock, _RANK_SECONDS),
            Periodic(self._report, clock, _REPORT_SECONDS),
        )

    def drive(self) -> Run:
        with self._closing:  # results are saved before the backend closes, which takes a while
            try:
                findings = conduct(self._plan, self._lab)
            except BaseException as error:
                # A batch system sends SIGTERM to every process, which takes the workers down.
                lost_workers = isinstance(error, Exception) and self._pause.terminated
                if isinstance(error, Paused) or lost_workers:
                    return self._stop_for_now()
                with suppress(OSError):  # which would hide the first error
                    self._save_interrupted()
                raise
            self._store.save()
            self._lab.tally.work_planned = 0
            self._show()
            return self._publisher.finish(findings, self._lab.asked, self._progress())

    def _stop_for_now(self) -> Run:
        self._store.save()
        self._show()
        problem = self._plan.problem
        if not self._dispatcher.jobs_done and (code := problem.outside_code(problem.baseline)):
            log.warning("%s has given no result in all this time: it is slow, or it hangs.", code)
        findings = self._lab.tally.findings
        return self._publisher.pause(findings() if findings else None, self._progress())

    def _save_interrupted(self) -> None:
        if self._playing:
            self._store.save()
            self._publisher.note("interrupted", self._progress())
            log.info("Stopped. Finished work is saved, and the same command resumes the run.")

    def _start_backend(self) -> Backend:
        if self._pause.is_due(awaiting_first_result=True):
            raise Paused
        backend = self._closing.enter_context(self._open_backend())
        log.info("Playing on %s", backend.description)
        self._publisher.begin(self._progress())
        self._playing, self._backend_started = True, self._clock()
        return backend

    def _attend(self) -> None:
        before, self._workers = self._workers, self._dispatcher.backend.workers
        if self._workers == 0 and before != 0:
            log.warning("No worker is left. Finished work is saved; waiting for a node to join.")
        elif before == 0 and self._workers > 0:
            log.info("Workers are back: %d", self._workers)
        starting = self._clock() - self._backend_started < self._plan.problem.start_up_seconds
        awaiting_first_result = starting and self._workers > 0 and self._dispatcher.jobs_done == 0
        if self._pause.is_due(awaiting_first_result=awaiting_first_result):
            raise Paused
        for duty in self._duties:
            duty.do_if_due()

    def _show(self) -> None:
        if self._observer and self._playing:
            self._observer.update(self._progress())

    def _save(self) -> None:
        self._store.save()
        self._publisher.note("running", self._progress())

    def _rank(self) -> None:
        findings = self._lab.tally.findings
        if findings and findings is not self._ranked:
            self._ranked = findings
            self._publisher.write_standing(findings())

    def _report(self) -> None:
        if self._reported is not self._ranked:
            self._reported = self._ranked
            self._publisher.write_report(self._publisher.status)

    def _progress(self) -> Progress:
        tally = self._lab.tally
        return Progress(
            unit=self._plan.problem.unit,
            stage=tally.stage,
            sets_done=tally.sets_done,
            sets=tally.sets,
            work_done=round(tally.work_done),
            work_left=round(max(tally.work_planned - tally.work_done, 0)),
            rate=self._speedometer.read(tally.work_played),
            leader=tally.leader,
            workers=self._workers or 0,
            seconds=self._earlier.seconds + self._clock() - self._started,
            cpu_seconds=self._earlier.cpu_seconds + self._dispatcher.cpu_seconds,
            fit_steps_done=tally.fit_steps_done,
            fit_steps_left=tally.fit_steps - tally.fit_steps_done,
            fit_rate=self._fit_speedometer.read(tally.fit_steps_played),
        )
