"""`experiments.judge`: the verdict on two columns of scores that the user already has."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from experiments.core import formatting
from experiments.core.findings import BASELINE, Verdict
from experiments.core.problem import LARGEST_SCORE, score_metric
from experiments.stats import samples
from experiments.stats.noise import Floats
from tetrisai.errors import InputError, match_name
from tetrisai.inputs import describe

RIVAL = "rival"


def judge(
    baseline: Iterable[float],
    rival: Iterable[float],
    *,
    better: str = "higher",
    paired: bool = True,
) -> Verdict:
    """Whether the rival's mean score is better, with a 95% interval of its gain.

        verdict = experiments.judge(old_seconds, new_seconds, better="lower")
        print(verdict, verdict.significant, verdict.gain_low)

    It holds for one look, at scores that had no part in choosing the rival.

    Args:
        better: "higher" or "lower".
        paired: Whether the scores in one place are of the same seed or instance. Two Series or
            dicts that share labels are paired by those.
    """
    metric = score_metric(match_name(better, ["higher", "lower"], "better"))
    first, second = _labelled(baseline), _labelled(rival)
    if paired and first.keys() & second.keys():
        if lone := [label for label in first | second if label not in first or label not in second]:
            labels = ", ".join(formatting.at_most(4, [*map(describe, lone)]))
            raise InputError(f"only one side has {labels}; if they are no pairs, give paired=False")
        rival = [second[label] for label in first]
    theirs, ours = _scores(baseline, BASELINE), _scores(rival, RIVAL)
    if paired and len(ours) != len(theirs):
        counts = f"the baseline has {len(theirs):,} scores and the rival {len(ours):,}"
        raise InputError(f"{counts}; if they are no pairs, give paired=False")

    noise, values = samples.Samples(metric), np.concatenate([theirs, ours])
    requests = np.repeat([0, 1], [len(theirs), len(ours)])
    blocks = pd.DataFrame({"request": requests, metric.numerator: values, metric.denominator: 1})
    table = noise.summarise(blocks, [*metric.estimators] * 2)
    if paired:
        table["reach"] = samples.reach_of_sign(ours, theirs)
    else:  # were they equals, either might have had any of these scores
        table["seeds"] = [BASELINE, RIVAL]
        table["floor"] = table["floor"].clip(upper=values.min())
        table["ceiling"] = table["ceiling"].clip(lower=values.max())
    gain, low, high = noise.gains(table[1:], table[:1]).iloc[0].tolist()

    finding = "The rival is worse than" if high < 0 else "These scores cannot tell the rival from"
    means = " against ".join(map(formatting.number, table["score"][::-1]))
    span = formatting.interval(low, high, signed=True)
    few = f"It takes {metric.fewest} scores each to allow for rare outcomes."
    return Verdict(
        best=RIVAL if low > 0 else BASELINE,
        leader=RIVAL if gain > 0 else BASELINE,
        significant=low > 0,
        text=f"{'The rival beats' if low > 0 else finding} the baseline: {means}, "
        f"a gain of {formatting.number(gain)} (95% interval {span}).",
        gain=gain,
        gain_low=low,
        gain_high=high,
        notes=(few,) * (min(len(ours), len(theirs)) < metric.fewest),
    )


def _labelled(scores: object) -> dict[object, Any]:
    """Empty unless each has a label of its own."""
    if isinstance(scores, pd.Series) and scores.index.is_unique:
        return dict(scores.items())
    return dict(scores) if isinstance(scores, Mapping) else {}


def _scores(given: Any, whose: str) -> Floats:
    if isinstance(given, str | pd.DataFrame) or not isinstance(given, Iterable):
        raise InputError(f"expected the {whose}'s scores as one column, not {describe(given)}")
    listed = pd.Series(list(given.values() if isinstance(given, Mapping) else given), dtype=object)
    scores = pd.to_numeric(listed, errors="coerce").to_numpy(float)
    if len(bad := np.flatnonzero(~(np.abs(scores) <= LARGEST_SCORE))):
        found = f"score {bad[0] + 1:,} of the {whose} is {describe(listed[bad[0]])}"
        raise InputError(f"{found}, and not a finite number; give a failure a bad score")
    if len(scores) < 2:
        raise InputError(f"the {whose} needs at least two scores, to show their spread")
    return scores
