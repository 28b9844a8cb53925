"""Stores an explanation in the folder of a finished run, whose answer it never changes."""

from collections.abc import Mapping
from pathlib import Path

from experiments import report
from experiments.core.findings import Findings
from experiments.core.problem import Problem
from experiments.core.progress import Progress
from experiments.loaded import Run
from experiments.store import outputs
from experiments.store.blocks import Series
from experiments.store.outputs import Status
from tetrisai.errors import InputError


class Explainer:
    """It stands in for the publisher: first while the run is replayed, and then explained."""

    def __init__(self, folder: Path, problem: Problem) -> None:
        self.folder, self._problem, self._run = folder, problem, Run.load(folder, lazy=True)
        self.status = Status(progress=self._run.progress)

    def pause(self, findings: Findings, progress: Progress) -> Run:
        return Run(self.folder, self._run.manifest, Status("paused", progress))

    def finish(self, findings: Findings, asked: Mapping[Series, int], progress: Progress) -> Run:
        if not (explanation := findings.explanation):
            self._check_winner(findings)
            return self._run
        if explanation.simplest:
            role = "the simplest player that cannot be told from the winner"
            about = {"run": self._run.name, "game": self._run.title, "is": role}
            outputs.write_player(
                self.folder, outputs.SIMPLEST, self._problem, explanation.simplest, about
            )
        for name, table in explanation.tables.items():
            outputs.write_table(self.folder, name, table)
        report.write_report(run := Run.load(self.folder))
        return run

    def _check_winner(self, replayed: Findings) -> None:
        stored, digests = self._run.verdict, self._run.candidates.set_index("name")["digest"]
        if not (stored and replayed.verdict) or (
            digests[stored.best] != replayed.players[replayed.verdict.best].digest
        ):
            raise InputError(
                f"this release comes to another winner than {self.folder} holds. "
                "Run its experiment again, and then explain it."
            )
