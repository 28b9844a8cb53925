"""What a study has found, in the form that is stored, loaded and shown."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from experiments.core.sections import LOGISTIC, SprtSettings

if TYPE_CHECKING:  # checking a config needs BASELINE, and must be quick
    import pandas as pd

    from experiments.core.problem import Candidate

BASELINE = "baseline"
FLAG_COLUMNS = ["heavy_tail", "confirmed_heavy_tail"]  # of `score`, and of `confirmed_score`
PROVEN, UNPROVEN, WORSE = "proven", "unproven", "worse"  # the evidence for a parameter
TOGETHER = " together"  # follows one of those, where the candidate changed more than the parameter
LOSS, GAIN = ["loss", "loss_low", "loss_high"], ["gain", "gain_low", "gain_high"]
_SCORES = [prefix + name for prefix in ("", "baseline_") for name in ("score", "low", "high")]
# The tables of an explanation, with their columns.
EXPLANATION = {
    "ablation": ["parameter", "baseline", "use", *LOSS, "finding", "keep"],
    "simplest": LOSS,
    "transfer": ["game", *GAIN, "significant", "verdict", *_SCORES],
    "suggestions": ["feature", "weight"],
}
HEAVY_TAIL = (
    "Too few games carry the losses to rule out a rarer kind that matters more. The bounds allow "
    "for one, and so do all comparisons. With more pieces, a score may earn an estimate."
)


@dataclass(frozen=True)
class Sprt:
    """A sequential test as it stands. Its text is what engine authors paste."""

    settings: SprtSettings
    counts: tuple[int, ...]  # of pairs with 0, ½, 1, 1½ and 2 points
    games: tuple[int, ...]  # won, drawn and lost, if that is known
    llr: float
    elo: float
    elo_low: float
    elo_high: float
    nelo: float
    nelo_low: float
    nelo_high: float

    @property
    def decision(self) -> str | None:
        """The hypothesis that is accepted: "H1", "H0", or None while the test must go on."""
        lower, upper = self.settings.limits
        return "H1" if self.llr >= upper else "H0" if self.llr <= lower else None

    def __str__(self) -> str:
        limits = "({:.2f},{:.2f})".format(*self.settings.limits)
        brackets = "[{:.2f},{:.2f}]" if self.settings.model == LOGISTIC else "<{:.2f},{:.2f}>"
        games = " W: {0} L: {2} D: {1}".format(*self.games) if self.games else ""
        return (
            f"LLR: {self.llr:.2f} {limits} {brackets.format(*self.settings.bounds)}\n"
            f"Total: {2 * sum(self.counts)}{games}\n"
            f"Ptnml(0-2): {', '.join(map(str, self.counts))}\n"
            f"Elo: {self.elo:.2f} ({self.elo_low:.2f} to {self.elo_high:.2f}), "
            f"nElo: {self.nelo:.2f} ({self.nelo_low:.2f} to {self.nelo_high:.2f})"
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
    budget: int | None = None  # with which `auto` repeats its search
    sprt: Sprt | None = None

    def __str__(self) -> str:
        return f"{self.text}\n{self.sprt}" if self.sprt else self.text


@dataclass(frozen=True)
class Explanation:
    """What `explain` has found. It leaves out the tables of which it has nothing to say."""

    tables: Mapping[str, pd.DataFrame]
    simplest: Candidate | None = None


@dataclass(frozen=True)
class Findings:
    """The tables that `Results` reads back, provisional until there is a verdict."""

    candidates: pd.DataFrame
    history: pd.DataFrame
    parameters: pd.DataFrame
    responses: pd.DataFrame
    curves: pd.DataFrame
    scores: pd.DataFrame
    instances: pd.DataFrame
    players: Mapping[str, Candidate]  # by name: at least those of `candidates`
    verdict: Verdict | None = None
    explanation: Explanation | None = None
