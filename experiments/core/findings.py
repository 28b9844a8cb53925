"""What a study has found, in the form that is stored, loaded and shown."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # checking a config needs BASELINE, and must be quick
    import pandas as pd

    from experiments.core.problem import Candidate

BASELINE = "baseline"
FLAG_COLUMNS = ["heavy_tail", "confirmed_heavy_tail"]  # of `score`, and of `confirmed_score`
HEAVY_TAIL = (
    "Too few games carry the losses to rule out a rarer kind that matters more. The bounds allow "
    "for one, and so do all comparisons. With more pieces, a score may earn an estimate."
)


@dataclass(frozen=True)
class Verdict:
    """The decision of a finished run. Plain data, stored as JSON."""

    best: str  # the significant winner, or else the baseline
    leader: str  # the top-ranked candidate, proven or not
    significant: bool  # true only if the leader beat the baseline on fresh seeds
    text: str  # one or two sentences
    gain: float | None = None  # confirmed, in the score's unit; above 0 is better
    gain_low: float | None = None
    gain_high: float | None = None
    contenders: tuple[str, ...] = ()  # those that cannot be told from the leader
    more_work: int | None = None  # what would settle an undecided run, in the problem's unit
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Findings:
    """The tables of a run, provisional until there is a verdict.

    `candidates`, best first: name, score, low, high, pieces, games, estimator, status,
    difference, difference_low, difference_high (from the baseline, corrected for the number of
    comparisons), confirmed_score, confirmed_low, confirmed_high, digest, heavy_tail and
    confirmed_heavy_tail if the metric can be split, elo, elo_low and elo_high if it has them, and a
    column for each parameter.

    `history`, a row for each round or generation: step, stage, candidates, pieces (so far), leader,
    score, low, high, and for an optimiser a column for each parameter of its mean.

    `parameters`, a row for each searched one: name, baseline, best, log, importance.

    `responses`, a row for each value tried of each parameter: parameter, value, score, low, high.

    `curves`, a row for each step of each fit: name, step, and the fit's own sums.
    """

    candidates: pd.DataFrame
    history: pd.DataFrame
    parameters: pd.DataFrame
    responses: pd.DataFrame
    curves: pd.DataFrame
    players: Mapping[str, Candidate]  # by name: at least those of `candidates`
    verdict: Verdict | None = None
