"""What to use and why, in the words that the terminal and the report share."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from experiments.core import formatting
from experiments.core.findings import BASELINE, Verdict
from experiments.core.problem import describe_baseline

if TYPE_CHECKING:
    from experiments.results import Results

_MOST_CHANGES = 40


@dataclass(frozen=True)
class Answer:
    advice: str  # "Use 'altitude=5'."
    changes: list[str]  # "altitude=5 (was 1)"
    gain: str  # empty unless it is proven


def answer_of(run: Results, verdict: Verdict) -> Answer:
    if not verdict.significant:
        return Answer("Keep the baseline.", [], "")
    changes = list(_changes(run, verdict.best))
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES:] = [f"and {len(changes) - _MOST_CHANGES:,} more"]
    return Answer(f"Use '{verdict.best}'.", changes, _gain(run, verdict))


def baseline_name(run: Results) -> str:
    """The evaluator behind the row called `baseline`. The oldest runs have only their config."""
    problem = run.config.get("problem", {})
    evaluator = str(problem.get("evaluator") or "the game's default player")
    return run.manifest.wording.baseline or describe_baseline(evaluator, problem.get("weights", {}))


def gain_text(gain: float | None, low: float | None, high: float | None) -> tuple[str, str]:
    """A gain and its interval. Against a player that never lost, or for one, only a bound."""
    if gain is None or low is None or high is None or math.isnan(gain):
        return "", ""
    if math.isfinite(gain):
        write = formatting.exact if low == high else formatting.number
        return write(gain, signed=True), formatting.interval(low, high, signed=True)
    if math.isfinite(low):
        return f"> {formatting.number(low, signed=True)}", ""
    return (f"< {formatting.number(high, signed=True)}" if math.isfinite(high) else "unknown"), ""


def _changes(run: Results, best: str) -> Iterator[str]:
    if run.parameters.empty or run.candidates.empty:
        return
    ours, theirs = (_row(run, name) for name in (best, BASELINE))
    for name in dict.fromkeys(run.parameters["name"]):
        new, old = formatting.weight(ours[name]), formatting.weight(theirs[name])
        if ours[name] != theirs[name] and new != formatting.MISSING:
            yield f"{name}={new} (was {old})"


def _gain(run: Results, verdict: Verdict) -> str:
    gain, interval = gain_text(verdict.gain, verdict.gain_low, verdict.gain_high)
    prefix = "" if run.metric.exact else "confirmed_"
    parts = [f"{gain} {run.metric.label}" + f" ({interval})" * bool(interval)]
    if run.metric.bounds[0] == 0 and not run.metric.elo and not run.candidates.empty:
        ours, theirs = (_row(run, name)[f"{prefix}score"] for name in (verdict.best, BASELINE))
        if 0 < min(ours, theirs) <= max(ours, theirs) < math.inf:
            parts.append(f"{formatting.number(ours / theirs)} times the baseline's score")
    return ", ".join(parts if run.metric.exact else [*parts, "proven on fresh seeds"])


def _row(run: Results, name: str) -> Mapping[Any, Any]:
    return run.candidates[run.candidates["name"] == name].to_dict("records")[0]
