"""Keeps a folder's manifest, state, tables and report true to its run, wherever it is killed.

The status file is what makes a run finished, so it loses its verdict before anything else changes,
and gains one only after everything else is in place.
"""

import logging
import math
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from experiments.backends.sandbox import run_job
from experiments.core.files import FileInUse, write_file
from experiments.core.findings import BASELINE, Findings, Verdict
from experiments.core.jobs import MakeReplay, draw_seed
from experiments.core.problem import Problem, Replay
from experiments.core.progress import Progress
from experiments.loaded import Run
from experiments.store import holds_work, outputs
from experiments.store.blocks import Series, asked_table
from experiments.store.formats import pack_record
from experiments.store.manifest import MANIFEST, Manifest
from experiments.store.outputs import State, Status
from tetrisai.errors import InputError
from tetrisai.inputs import dump_yaml
from tetrisai.usercode.files import Content

log = logging.getLogger(__name__)

_TABLES = ("candidates", "history", "parameters", "responses", "curves")
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.5, 60.0
_LAGGING = (
    "%s is open in another program, so it is out of date. Close it; if the run has ended by then, "
    "the same command rewrites it."
)


class Publisher:
    """For the holder of the folder's lock. `stored` is the manifest that the folder came with.

    The `spared` files are never deleted, since the config could not be read without them.
    The files that hold the config get no more rights than `mode`.
    """

    def __init__(
        self,
        folder: Path,
        problem: Problem,
        manifest: Manifest,
        stored: Manifest | None,
        spared: Collection[Path],
        mode: int,
    ) -> None:
        self.folder = folder
        self._problem = problem
        self._spared, self._mode = spared, mode
        self._lagging: set[str] = set()
        self._manifest = manifest
        self._about = {"run": manifest.name, "game": manifest.title}
        self._players = outputs.PlayerFiles(folder, problem, self._about)
        self._restate_at = math.inf  # when the report's progress is next due; not until it has one
        self.status = Status(progress=Progress(unit=manifest.unit))
        try:
            self.status = outputs.read_status(folder)
        except InputError as damage:
            log.warning("%s", damage)
        # Without a verdict to say otherwise, a best.yaml may hold a proven winner.
        self._may_hold_winner = not self.status.verdict or self.status.verdict.significant
        if manifest != stored:  # its verdict is of another config, but stays until we begin
            self.status = Status(progress=self.status.progress)
        if not holds_work(folder):
            self.begin(Progress(unit=manifest.unit))

    def begin(self, progress: Progress) -> None:
        """Mark the run as going on."""
        if not (self.folder / MANIFEST).exists():  # without it the folder would not be ours
            self._write_manifest()
        if self._may_hold_winner and (kept := outputs.keep_answer(self.folder)):
            log.info("The earlier answer is kept in %s.", kept)
        self._may_hold_winner = False
        self.note("running", progress)
        outputs.withdraw_winner(self.folder, self._spared)
        self._write_manifest()

    def note(self, state: State, progress: Progress) -> None:
        self.status = Status(state, progress)
        outputs.write_status(self.folder, self.status)
        if self._restate_at < (time.monotonic() if state == "running" else math.inf):
            from experiments import report

            with self._may_lag():
                report.restate(self.folder, self.status)
            self._restate_later()

    def write_standing(self, findings: Findings) -> bool:
        changes = []
        if findings.verdict:
            self._lagging.clear()  # the last word is worth saying again
        with nullcontext() if findings.verdict else self._may_lag():
            changes.append(self._write_tables(findings))
        with self._may_lag():  # nothing of ours reads it, and people keep it open in Excel
            changes.append(outputs.write_summary(self.folder, findings.candidates))
        return any(changes)

    def _write_tables(self, findings: Findings) -> bool:
        changes = [outputs.write_table(self.folder, n, getattr(findings, n)) for n in _TABLES]
        changes.append(self._players.write(findings.players))
        if verdict := findings.verdict:
            leader, proven = verdict.leader, verdict.significant
            role = "the top-ranked candidate" + (
                "" if proven else ", not shown to beat the baseline"
            )
        else:
            leader = next(iter(findings.candidates.get("name", ())), BASELINE)
            role = "the provisional leader of an unfinished run"
        return any([*changes, self._write_player("leader", findings, leader, role)])

    def write_report(self, status: Status) -> Run:
        from experiments import report  # plotly takes a while to import

        run = Run(self.folder, self._manifest, status)
        with nullcontext() if status.verdict else self._may_lag():
            report.write_report(run)
        self._restate_later()
        return run

    def pause(self, findings: Findings, progress: Progress) -> Run:
        self.begin(progress)
        self.write_standing(findings)
        self.note("paused", progress)
        return self.write_report(self.status)

    def finish(self, findings: Findings, asked: Mapping[Series, int], progress: Progress) -> Run:
        verdict = findings.verdict
        if verdict is None:
            raise ValueError("a study must end in a verdict")
        if verdict != self.status.verdict:
            self.begin(progress)
        status = Status("finished", self.status.progress, verdict)
        changes = [
            self._write_manifest(),
            self.write_standing(findings),
            outputs.write_table(self.folder, "asked", asked_table(asked)),
            self._write_winner(findings, verdict),
        ]
        if status == self.status and not any(changes) and self._has_whole_report():
            log.info("Nothing to do: the run in %s has finished.", self.folder)
            return Run(self.folder, self._manifest, status)
        run = self.write_report(status)
        outputs.write_status(self.folder, status)
        return run

    def _restate_later(self) -> None:
        """Less often as the run grows old, since each time costs a file of some megabytes."""
        pause = min(max(self.status.progress.seconds / 100, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        self._restate_at = time.monotonic() + pause

    @contextmanager
    def _may_lag(self) -> Iterator[None]:
        """For files that are not worth stopping the run for."""
        try:
            yield
        except FileInUse as error:
            if error.filename not in self._lagging:
                self._lagging.add(error.filename)
                log.warning(_LAGGING, error.filename)

    def _write_manifest(self) -> bool:
        config = dump_yaml(self._manifest.config).encode()
        files = {MANIFEST: pack_record(self._manifest), "config.yaml": config}
        changes = [
            write_file(self.folder / n, Content(data, self._mode)) for n, data in files.items()
        ]
        return any(changes)

    def _write_winner(self, findings: Findings, verdict: Verdict) -> bool:
        role = (
            "the significant winner"
            if verdict.significant
            else "the baseline: nothing was shown to beat it"
        )
        player = self._write_player("best", findings, verdict.best, role)
        seed = draw_seed(self._manifest.seed, "replay", 0)
        replay = None
        with suppress(InputError):  # the results do not depend on it
            replay = run_job(self._problem, MakeReplay(seed), findings.players[verdict.best])
        return (isinstance(replay, Replay) and outputs.write_replay(self.folder, replay)) or player

    def _write_player(self, stem: str, findings: Findings, name: str, role: str) -> bool:
        about = self._about | {"name": name, "is": role}
        if findings.verdict:
            about["verdict"] = findings.verdict.text
        candidate = self._problem.baseline if name == BASELINE else findings.players[name]
        return outputs.write_player(self.folder, stem, self._problem, candidate, about)

    def _has_whole_report(self) -> bool:
        report = self.folder / "report.html"
        return report.exists() and report.read_bytes().rstrip().endswith(b"</html>")
