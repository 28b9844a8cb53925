"""What the study needs to know of a score's noise.

A model turns blocks into a table of *estimates*, with a row for each candidate, and answers every
question about such rows. Each comparison is of the rows of one table with the one row of another.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from experiments.core.problem import Metric, Noise

Floats = NDArray[np.float64]

ERROR_RATE = 0.05
TAIL = ERROR_RATE / 2
FEWEST_BLOCKS = 4  # to decide anything on: fewer say too little of their own spread
POWER = 0.8
_FAR_MORE_OFTEN = 2
DIFFERENCE = ["difference", "difference_low", "difference_high"]


class NoiseModel(ABC):
    """`tail` is always the chance that the truth lies beyond one end of an interval."""

    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        self.sign = 1 if metric.higher_is_better else -1
        self.may_withhold = Noise.FLOW in metric.estimators.values()  # a score, for its heavy tail

    @abstractmethod
    def summarise(self, blocks: pd.DataFrame, estimators: Sequence[str]) -> pd.DataFrame:
        """A row for each value of `blocks.request`, by which the blocks are ordered.

        It has `score`, `numerator`, `denominator`, `blocks`, `freedom` and `heavy_tail`, and what
        else the model needs.
        """

    @abstractmethod
    def intervals(self, estimates: pd.DataFrame, tail: float = TAIL) -> pd.DataFrame:
        """The columns `score`, `low` and `high`."""

    @abstractmethod
    def differences(
        self, estimates: pd.DataFrame, reference: pd.DataFrame, tail: float = TAIL
    ) -> pd.DataFrame:
        """Each score less the reference's, in the columns of `DIFFERENCE`."""

    @abstractmethod
    def ranked(self, estimates: pd.DataFrame) -> pd.DataFrame:
        """Best first. Ties stay in their order."""

    @abstractmethod
    def champion(self, estimates: pd.DataFrame, tail: float) -> int:
        """The position of the row that is likeliest to show that others are worse."""

    @abstractmethod
    def outcomes(self, estimates: pd.DataFrame) -> Floats:
        """The scores on the scale on which the effects of parameters add up."""

    @abstractmethod
    def losses(self, numerators: Floats, denominators: Floats) -> Floats:
        """The scores as finite means, of which lower is better."""

    @abstractmethod
    def scores_of(self, outcomes: Floats) -> Floats:
        """The inverse of `outcomes`."""

    @abstractmethod
    def spread(self, response: pd.DataFrame) -> float:
        """The variance of the outcomes along a curve of `score`, `low` and `high`."""

    @abstractmethod
    def gap_and_margin(self, pair: pd.DataFrame) -> tuple[float, float]:
        """How far apart two rows look, and by how much that may be too far at `TAIL`."""

    def resolution(self, pair: pd.DataFrame) -> float:
        """The margin between two rows at `TAIL`, as a multiple of a gain that is worth proving.

        Unless the score has a natural zero, that gain is half of the gap that is likely.
        """
        gap, margin = self.gap_and_margin(pair)
        return 2 * margin / likely if (likely := gap - margin / 2) > 0 else np.inf

    def comparable(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table of all candidates, with scores that may be set side by side."""
        return table

    def blind_spots(self, table: pd.DataFrame) -> list[str]:
        """Clauses that say why the score could not tell any of these apart, if that is so."""
        metric = self.metric
        if Noise.MEAN not in metric.estimators.values() and not table["denominator"].any():
            return ["no candidate lost a game, so survival cannot separate them"]
        is_capped = metric.losses and table["games"].any() and not table[metric.losses].any()
        if is_capped and not metric.exact:
            return ["every game reached its cap, so survival cannot separate the candidates"]
        return []

    def loses_far_more(self, estimates: pd.DataFrame, reference: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows are shown to lose over `_FAR_MORE_OFTEN` times as often as the reference.

        Given the sum of two Poisson counts, either is binomial, which makes the test exact.
        """
        columns = [self.metric.losses, "denominator"]
        losses, play = estimates[columns].to_numpy(float).T
        their_losses, their_play = reference[columns].to_numpy(float).T
        if self.metric.exact:
            return np.asarray(losses * their_play > their_losses * play)
        with np.errstate(invalid="ignore"):
            chance = _FAR_MORE_OFTEN * play / (_FAR_MORE_OFTEN * play + their_play)
        return np.asarray((special.betainc(losses, their_losses + 1, chance) < TAIL) & (losses > 0))

    def gains(
        self, estimates: pd.DataFrame, reference: pd.DataFrame, tail: float = TAIL
    ) -> pd.DataFrame:
        """The differences as `gain`, `low` and `high`, signed so that above 0 is better."""
        gain, low, high = self.differences(estimates, reference, tail).to_numpy().T
        if not self.metric.higher_is_better:
            gain, low, high = 0 - gain, -high, -low  # 0 - x, because -0.0 would be printed
        return pd.DataFrame({"gain": gain, "low": low, "high": high}, index=estimates.index)

    def growth_to_settle(self, pair: pd.DataFrame, tail: float = TAIL) -> float:
        """How many times their work two rows need to be told apart, if their gap is as it looks."""
        gap, margin = self.gap_and_margin(pair)
        return growth_to_prove(margin / gap, tail) if gap and pair["freedom"].all() else np.inf


def growth_to_prove(margin: float, tail: float) -> float:
    """How many times the work proves a gain with a chance of `POWER`, in a test at `tail`.

    `margin` is today's at `TAIL`, as a multiple of that gain.
    """
    deviations = special.ndtri(POWER) - special.ndtri(tail)
    return float((margin * deviations / special.ndtri(TAIL)) ** 2)
