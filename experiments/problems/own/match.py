"""A user's referee as a problem: a function or a command that plays two sets of weights."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from experiments.core.instances import Call
from experiments.core.masking import masked
from experiments.core.pairs import POINTS, REPLACED, Game, play_pair, summed
from experiments.core.problem import SCORE, TOTAL, Candidate, Played, Sums
from experiments.core.sections import MatchMeasure
from experiments.problems.own.command import Side
from experiments.problems.own.problem import OwnProblem
from experiments.problems.own.reading import Reading
from experiments.problems.own.settings import MatchSettings
from tetrisai.errors import DASHES, InputError, RunError, under
from tetrisai.usercode.errors import explained

_RESULTS = {"1-0": 1.0, "1/2-1/2": 0.5, "½-½": 0.5, "0-1": 0.0}  # as PGN has them
_RESULT = re.compile(rf"(?<![^\s\"])({'|'.join(_RESULTS)})(?![^\s\"])")
_MOST_REPLACED = 2  # seeds in a row


class Result(Reading):
    """The first side's points."""

    def of_output(self, output: str, seconds: float = 0.0) -> Sums:
        *_, line = "", *output.translate(DASHES).strip().splitlines()
        if not self.source and (found := set(_RESULT.findall(line))) and len(found) == 1:
            return self.of_result(found.pop(), "printed")
        return super().of_output(output)

    def of_result(self, result: Any, telling: str) -> Sums:
        result = _RESULTS.get(result.strip(), result) if isinstance(result, str) else result
        if (points := super().of_result(result, telling)[TOTAL]) not in _RESULTS.values():
            # No failure of a candidate: as such, it would hide just the games that one side won.
            expected = "the first side's points (1, 0.5 or 0), or 1-0, 1/2-1/2 or 0-1"
            raise RunError(f"the referee gave {points:g} for a game; expected {expected}")
        return {TOTAL: points}


class MatchProblem(OwnProblem):
    Settings = MatchSettings
    MeasureSettings = MatchMeasure
    unit = "games"
    counts = ("games",)
    sides = (Side("first", "first.", "first_file"), Side("second", "second.", "second_file"))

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
        seeds, retries, causes = self._seeds(seed), self._retries(size // 2), list[str]()
        pairs = [self._pair(candidate, seeds, retries, causes) for _ in range(size // 2)]
        played = Played({**summed(pairs), REPLACED: len(causes)})
        return replace(played, remark=causes[0]) if causes else played

    def _pair(
        self, candidate: Candidate, seeds: Iterator[int], retries: int, causes: list[str]
    ) -> Sums:
        """A seed that the opponent cannot play against itself is no candidate's fault."""
        ours, theirs = candidate.weights, (candidate.opponent or self.opponent).weights
        usual, most = self.opponent.weights, len(causes) + _MOST_REPLACED
        while True:
            deal = partial(self._game, seed := next(seeds), retries)
            try:
                return play_pair(deal, ours, theirs)
            except RunError:
                raise
            except Exception as error:
                if len(causes) == most or not (ours == theirs == usual or _fails(deal, usual)):
                    raise
                cause = masked(explained(error), self.game, self.calling.env)
                causes.append(f"Seed {seed} fails for the baseline too, and is replaced: {cause}")

    def _game(self, seed: int, retries: int, *weights: Mapping[str, Any]) -> Game:
        return Game(self._persist(retries, weights, seed)[TOTAL])


def _fails(deal: partial[Game], weights: Mapping[str, Any]) -> bool:
    try:
        deal(weights, weights)
    except Exception:
        return True
    return False
