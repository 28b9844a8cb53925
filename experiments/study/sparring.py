"""Plays the samples of `auto` against each other, where the aim is to beat the baseline.

Both sides of a game then tell something, and no weakness of one opponent is worth exploiting.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.core.pairs import REPLACED
from experiments.core.problem import Candidate
from experiments.search.axes import Floats
from experiments.search.pairings import Pairings
from experiments.stats.effects import totals
from experiments.study.requests import Blocks, Remember, Steps
from experiments.study.sampling import Sampling

_GROWTH = 0.15
_MOST_PAIRINGS, _FOR_EACH_DIMENSION = 128, 2  # in a generation; beyond that, each plays longer


class Sparring(Sampling):
    """A sample is a pairing. It has no score against the baseline, and so is not listed."""

    _Cloud = Pairings
    _cloud: Pairings

    def _pace(self) -> tuple[float, int]:
        return _GROWTH, max(_MOST_PAIRINGS, _FOR_EACH_DIMENSION * self._cloud.dimensions)

    def _draw(self, count: int, blocks: int, size: int) -> Steps[list[tuple[str, Blocks]]]:
        step, estimator, pairings = self._step + 1, self._checks.estimator, []
        drawn = {"weights": self._cloud.ask(2 * count).reshape(count, 2, -1)}
        stored = yield Remember(f"pairings-{step}-{count}{self._lineage}", drawn)
        for place, sides in enumerate(stored["weights"], 1):
            first, second = map(self._candidate, sides)
            self._as_drawn[pairing := replace(first, opponent=second)] = sides
            stage = self._stage.seeds(f"generation-{step}.{place}")
            request = Blocks(pairing, stage, estimator, blocks, size, self._plan.problem)
            pairings.append((f"g{step}-{place}", request))
        return pairings

    def _learn(self, named: dict[str, Blocks]) -> Steps[dict[str, float]]:
        played = list(named.values())
        blocks = yield from self._measurer.blocks(played)
        scores, pairs, spoilt = _sums(blocks, len(played))
        # A pairing that has failed weighs as much as the others, or the cloud would not shun it.
        spoilt[np.isnan(pairs)] = np.nanmax([*pairs, 1])
        shares = np.full(len(played), 0.5)
        if len(places := spoilt.nonzero()[0]):
            shares[places] = yield from self._blame([[*named.items()][n] for n in places])
        spoilt[shares == 0.5] = 0
        scores, pairs = np.nan_to_num(scores) + shares * spoilt, np.nan_to_num(pairs) + spoilt
        sides = np.array([self._as_drawn.pop(each.candidate) for each in played])
        self._cloud.tell_matches(sides, scores / np.maximum(pairs, 1) - 0.5 * (pairs > 0), pairs)
        return {}

    def _blame(self, troubled: list[tuple[str, Blocks]]) -> Steps[Floats]:
        """A side loses the failed pairs if it also fails against the baseline.

        Returns each first side's share of them, which is NaN where both sides fail.
        """
        measurer, standing, alone = self._measurer, self._standing, dict[str, Blocks]()
        for name, each in troubled:
            count = each.count if each.candidate.digest in standing.failures else 1
            for letter, side in zip("ab", _sides(each.candidate), strict=True):
                alone[name + letter] = replace(each, candidate=side, count=count)
        before = measurer.work_asked
        _, pairs, spoilt = _sums((yield from measurer.blocks([*alone.values()])), len(alone))
        self._purse.spend(measurer.work_asked - before)
        for name in np.compress(np.isnan(pairs), [*alone]).tolist():
            standing.enter(name, alone[name].candidate)
        first, second = np.reshape(spoilt != 0, (-1, 2)).T
        for (_, each), is_charged in zip(troubled, first | second, strict=True):
            if not is_charged and (cells := standing.failures.get(each.candidate.digest)):
                standing.uncharged.append(cells["failure"])
        return np.where(first & second, np.nan, 0.5 + second / 2 - first / 2)


def _sums(blocks: pd.DataFrame, count: int) -> list[Floats]:
    """Of each request: its scores, its pairs, and those that were replaced. NaN if it failed."""
    blocks = blocks.reindex(columns=["request", "pair_scores", "pairs", REPLACED], fill_value=0)
    return [totals(blocks, column, count) for column in blocks.columns[1:]]


def _sides(pairing: Candidate) -> tuple[Candidate, Candidate]:
    assert pairing.opponent
    return replace(pairing, opponent=None), pairing.opponent
