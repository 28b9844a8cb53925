"""The problem of an `experiments.Study`, whose calls someone else makes."""

from pathlib import Path

from experiments.core.problem import Candidate, Played
from experiments.problems.own.calls import Calls
from experiments.problems.own.settings import OwnMeasure, Scored
from tetrisai.errors import InputError


class Trials(Calls):
    title = "trials that were asked for and told"

    def __init__(self, settings: Scored, measure: OwnMeasure, folder: Path) -> None:
        super().__init__(settings, measure, folder)
        self.game = {"game": "trials", "better": settings.better, **self.game}

    def play(
        self, candidate: Candidate, estimator: str, seed: int, size: int, *_: object
    ) -> Played:
        raise InputError("these trials are yours to run: only experiments.Study goes on with them")
