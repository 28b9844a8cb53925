"""A user's referee as a problem: a function or a command that plays two sets of weights."""

from collections.abc import Iterator
from pathlib import Path

from experiments.core.instances import Call
from experiments.core.masking import masked
from experiments.core.pairs import POINTS, REPLACED, Game, play_pair, summed
from experiments.core.problem import SCORE, TOTAL, Candidate, Played, Sums
from experiments.core.sections import MatchMeasure
from experiments.problems.own.command import Side
from experiments.problems.own.problem import OwnProblem
from experiments.problems.own.results import Result
from experiments.problems.own.settings import MatchSettings
from tetrisai.errors import InputError, RunError, under
from tetrisai.usercode.errors import explained

_MOST_REPLACED = 2  # seeds in a row


class MatchProblem(OwnProblem):
    Settings = MatchSettings
    MeasureSettings = MatchMeasure
    unit = "games"
    counts = ("games",)
    sides = (Side("first", "first.", "first_file"), Side("second", "second.", "second_file"))
    unretried = (*OwnProblem.unretried, TimeoutError)

    def __init__(self, settings: MatchSettings, measure: MatchMeasure, folder: Path) -> None:
        if measure.require:
            raise InputError("a match has no other score to limit", ("measure", "require"))
        super().__init__(settings, measure, folder)
        with under("problem", "opponent"):
            self.opponent: Candidate = self.candidate(settings.plain().get("opponent", {}))
        self.metric, self.block_size = POINTS, measure.block_size or 2
        self.reading = Result(*self.reading._replace(tuned=SCORE))
        self.game = {**self.game, "game": "match", "opponent": dict(self.opponent.weights)}

    def smallest_block(self, estimator: str) -> int:
        return 2

    def _play(self, candidate: Candidate, seed: int, size: int, call: Call | None) -> Played:
        seeds, causes = self._seeds(seed), list[str]()
        pairs = [self._pair(candidate, seeds, causes) for _ in range(size // 2)]
        return Played({**summed(pairs), REPLACED: len(causes)}, remark="".join(causes[:1]))

    def _pair(self, candidate: Candidate, seeds: Iterator[int], causes: list[str]) -> Sums:
        """A failure may be either side's fault, so the next seed is played, unless it recurs."""
        opponent, most = candidate.opponent or self.opponent, len(causes) + _MOST_REPLACED
        seed, first = 0, candidate

        def deal(*sides: Candidate) -> Game:
            nonlocal first
            first, players = sides[0], [each.weights for each in sides]
            return Game(self._persist(self.calling.retries, players, seed)[TOTAL])

        while True:
            seed = next(seeds)
            try:
                return play_pair(deal, candidate, opponent)
            except Exception as error:
                if isinstance(error, RunError) or len(causes) == most:
                    raise
                who = "the baseline" if first.digest == self.baseline.digest else "a rival"
                cause = masked(explained(error), self.game, self.calling.env)
                causes.append(f"A game failed, with seed {seed} and {who} first: {cause}")
