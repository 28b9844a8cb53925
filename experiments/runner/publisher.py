"""Keeps a folder's manifest, state, tables and report true to its run, wherever it is killed.

The status file is what makes a run finished, so it loses its verdict before anything else changes,
and gains one only after everything else is in place.
"""

import logging
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from experiments import report
from experiments.backends.sandbox import run_timed
from experiments.config import Experiment
from experiments.core.abilities import Looks
from experiments.core.files import FileInUse, write_file
from experiments.core.findings import BASELINE, EXPLANATION, Findings, Verdict
from experiments.core.jobs import Look
from experiments.core.problem import Candidate, Replay
from experiments.core.progress import Progress
from experiments.core.seeds import draw_seed
from experiments.loaded import Run
from experiments.runner.identity import manifest_of
from experiments.store import holds_work, outputs
from experiments.store.blocks import Series, asked_table
from experiments.store.formats import pack_record
from experiments.store.manifest import MANIFEST, Manifest
from experiments.store.outputs import SIMPLEST, State, Status
from tetrisai.errors import InputError
from tetrisai.inputs import dump_yaml
from tetrisai.usercode.files import Content

log = logging.getLogger(__name__)

_TABLES = ("candidates", "history", "parameters", "responses", "curves", "scores", "instances")
_LAGGING = (
    "%s is open in another program, so it is out of date. Close it; if the run has ended by then, "
    "the same command rewrites it."
)


class Publisher:
    """For the holder of the folder's lock. `stored` is the manifest that the folder came with.

    The `spared` files are never deleted, since the config could not be read without them.
    """

    def __init__(
        self, folder: Path, experiment: Experiment, stored: Manifest | None, spared: Collection[str]
    ) -> None:
        self.folder, self._problem = folder, experiment.plan.problem
        self._spared, self._mode = spared, experiment.mode
        self._lagging: set[str] = set()
        self._manifest = manifest = manifest_of(experiment, stored)
        self._about = {"run": manifest.name, "game": manifest.title}
        self._players = outputs.PlayerFiles(folder, self._problem, self._about)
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
        # It has no winner now.
        for name in {"best.yaml", f"{SIMPLEST}.yaml", outputs.REPLAY}.difference(self._spared):
            (self.folder / name).unlink(missing_ok=True)
        for name in EXPLANATION:
            outputs.table_file(self.folder, name).unlink(missing_ok=True)
        self._write_manifest()

    def note(self, state: State, progress: Progress) -> None:
        self.status = Status(state, progress)
        outputs.write_status(self.folder, self.status)

    def restate(self) -> None:
        with self._may_lag():
            report.restate(self.folder, self.status)

    def write_standing(self, findings: Findings) -> None:
        leader = next(iter(findings.candidates.get("name", ())), BASELINE)
        role = "the provisional leader of an unfinished run"
        if verdict := findings.verdict:
            self._lagging.clear()  # the last word is worth saying again
            doubt = "" if verdict.significant else ", not shown to beat the baseline"
            role = f"the top-ranked candidate{doubt}"
        with nullcontext() if verdict else self._may_lag():
            for name in _TABLES:
                outputs.write_table(self.folder, name, getattr(findings, name))
            self._players.write(findings.players)
            self._write_player("leader", findings, leader, role)
        with self._may_lag():  # nothing of ours reads it, and people keep it open in Excel
            outputs.write_summary(self.folder, findings.candidates)

    def write_report(self, status: Status) -> Run:
        run = Run(self.folder, self._manifest, status)
        with nullcontext() if status.verdict else self._may_lag():
            report.write_report(run)
        return run

    def pause(self, findings: Findings, progress: Progress) -> Run:
        if self.status.verdict:  # it was only being checked, so the folder keeps its answer
            return Run(self.folder, self._manifest, Status("paused", progress))
        self.begin(progress)
        self.write_standing(findings)
        self.note("paused", progress)
        return self.write_report(self.status)

    def finish(self, findings: Findings, asked: Mapping[Series, int], progress: Progress) -> Run:
        if (verdict := self._with_shortfall(findings)) != self.status.verdict:
            self.begin(progress)
        self._write_manifest()
        self.write_standing(findings)
        outputs.write_table(self.folder, "asked", asked_table(asked))
        kept = "the baseline: nothing was shown to beat it"
        role = "the significant winner" if verdict.significant else kept
        self._write_player("best", findings, verdict.best, role)
        self._write_replay(findings.players[verdict.best])
        status = Status("finished", self.status.progress, verdict)
        if status == self.status and self.has_report():
            log.info("Nothing to do: the run in %s has finished.", self.folder)
            return Run(self.folder, self._manifest, status)
        run = self.write_report(status)
        outputs.write_status(self.folder, status)
        return run

    @contextmanager
    def _may_lag(self) -> Iterator[None]:
        """For files that are not worth stopping the run for."""
        try:
            yield
        except FileInUse as error:
            if error.filename not in self._lagging:
                self._lagging.add(error.filename)
                log.warning(_LAGGING, error.filename)

    def _write_manifest(self) -> None:
        config = dump_yaml(self._manifest.config).encode()
        for name, data in {MANIFEST: pack_record(self._manifest), "config.yaml": config}.items():
            write_file(self.folder / name, Content(data, self._mode))

    def _with_shortfall(self, findings: Findings) -> Verdict:
        verdict = findings.verdict
        assert verdict
        (row,) = findings.candidates[findings.candidates["name"] == verdict.best].to_dict("records")
        figures = (row[key] for key in ("confirmed_score", "confirmed_high", "score", "high"))
        score = next((each for each in figures if not math.isnan(each)), math.inf)
        note = self._look(findings.players[verdict.best], Looks.shortfall, score)
        return replace(verdict, notes=(*verdict.notes, note)) if isinstance(note, str) else verdict

    def _write_replay(self, player: Candidate) -> None:
        seed = draw_seed(self._manifest.seed, "replay", 0)
        if isinstance(replay := self._look(player, Looks.replay, seed), Replay):
            write_file(self.folder / outputs.REPLAY, pack_record(replay))

    def _look(self, player: Candidate, method: Callable[..., object], *given: object) -> object:
        with suppress(InputError):  # the results do not depend on it
            if hasattr(self._problem, method.__name__):  # or a child would start only to say so
                return run_timed(self._problem, [(Look(method, given), player)])[0][0]
        return None

    def _write_player(self, stem: str, findings: Findings, name: str, role: str) -> None:
        about = self._about | {"name": name, "is": role}
        if findings.verdict:
            about["verdict"] = findings.verdict.text
        outputs.write_player(self.folder, stem, self._problem, findings.players[name], about)

    def has_report(self) -> bool:
        page = self.folder / "report.html"
        return page.exists() and page.read_bytes().rstrip().endswith(b"</html>")
