"""Plays the samples of `auto` against each other, where the aim is to beat the baseline.

Both sides of a game then tell something, and no weakness of one opponent is worth exploiting.
"""

from dataclasses import replace

import numpy as np

from experiments.core.problem import Candidate
from experiments.search.axes import Floats
from experiments.search.pairings import Pairings
from experiments.stats.effects import totals
from experiments.study.requests import Blocks, Remember, Steps
from experiments.study.sampling import Sampling

_GROWTH = 0.15
_MOST_PAIRINGS, _FOR_EACH_DIMENSION = 128, 3  # in a generation; beyond that, each plays longer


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
        pairs, scores = (totals(blocks, sums, len(played)) for sums in ("pairs", "pair_scores"))
        leads = scores / pairs - 0.5
        if (failed := np.isnan(leads)).any():
            leads[failed] = yield from self._blame(
                [[*named.items()][n] for n in failed.nonzero()[0]]
            )
            pairs[failed] = np.mean(pairs[~failed]) if not failed.all() else 1
        sides = np.array([self._as_drawn.pop(each.candidate) for each in played])
        self._cloud.tell_matches(sides, leads, pairs)
        return {}

    def _blame(self, failed: list[tuple[str, Blocks]]) -> Steps[Floats]:
        """A side that also fails against the baseline has lost. It is NaN where both have."""
        measurer, standing = self._measurer, self._standing
        alone = {
            name + letter: replace(each, candidate=side)
            for name, each in failed
            for letter, side in zip("ab", _sides(each.candidate), strict=True)
        }
        before = measurer.work_asked
        yield from measurer.blocks(list(alone.values()))
        self._purse.spend(measurer.work_asked - before)
        are_out = [each.candidate.digest in standing.failures for each in alone.values()]
        for name in np.compress(are_out, list(alone)).tolist():
            standing.enter(name, alone[name].candidate)
        first, second = np.reshape(are_out, (-1, 2)).T
        for place in np.flatnonzero(~first & ~second):
            standing.uncharged.append(
                standing.failures[failed[place][1].candidate.digest]["failure"]
            )
        return np.where(first & second, np.nan, second / 2 - first / 2)


def _sides(pairing: Candidate) -> tuple[Candidate, Candidate]:
    assert pairing.opponent
    return replace(pairing, opponent=None), pairing.opponent
