"""The scores beside the one that is tuned, and how candidates stand with the limits on them.

A row of estimates `meets` the limits or `breaks` one if its intervals show so. Its `excess` is how
far it seems to lie beyond them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.constraints import Constraint
from experiments.core.findings import BASELINE
from experiments.core.problem import TOTAL, Metric
from experiments.stats.effects import totals
from experiments.stats.models import noise_of
from experiments.stats.noise import Floats, NoiseModel

UNWEIGHTED = "unweighted total"  # a block's tuned score without the weight of its instance
PARTS = ("", "_low", "_high")
UNLIMITED = {"meets": True, "breaks": False, "excess": 0.0}


def columns_of(metric: Metric) -> list[str]:
    """In a table of estimates, where no name of a user's can clash with ours."""
    return [f"score{part} of {metric.name}" for part in PARTS]


def other_scores(
    plan: Plan, blocks: pd.DataFrame, estimators: Sequence[str], tail: float, every: bool
) -> dict[str, object]:
    """Columns with a row for each request: those of the limits, and their scores or `every` one."""
    found, blocks = dict[str, Floats](), _unweighted(blocks)
    for metric in plan.problem.scores(blocks.columns) if len(blocks) else ():
        terms = [metric.numerator, metric.denominator]
        is_limited = any(each.metric.name == metric.name for each in plan.constraints)
        is_further = metric != plan.problem.metric and set(terms) <= set(blocks.columns)
        if is_limited or (every and is_further and metric.estimators.keys() & set(estimators)):
            noise, usual = noise_of(metric), next(iter(metric.estimators))
            own = blocks if metric == plan.problem.metric else blocks[["request", *terms]]
            used = [each if each in metric.estimators else usual for each in estimators]
            figures = noise.intervals(noise.summarise(own, used), tail).to_numpy().T
            figures = np.where(np.equal(used, estimators), figures, np.nan)
            found |= zip(columns_of(metric), figures, strict=True)
    if not (plan.constraints and found):
        return {**found, **UNLIMITED}

    slacks = np.array([_slacks(each, found) for each in plan.constraints])
    least, most = slacks[:, 1:].min(axis=1), slacks[:, 1:].max(axis=1)
    scales = [[abs(each.bound) or 1.0] for each in plan.constraints]
    excess = np.nan_to_num(np.maximum(-slacks[:, 0], 0) / scales).sum(axis=0)
    limits = {"meets": (least >= 0).all(axis=0), "breaks": (most < 0).any(axis=0), "excess": excess}
    return {**found, **limits}


def _unweighted(blocks: pd.DataFrame) -> pd.DataFrame:
    """A limit is on the plain mean."""
    return blocks.assign(**{TOTAL: blocks[UNWEIGHTED]}) if UNWEIGHTED in blocks else blocks


def _slacks(constraint: Constraint, found: dict[str, Floats]) -> Floats:
    """How far the score and the ends of its interval lie on the allowed side."""
    figures = np.array([found[column] for column in columns_of(constraint.metric)])
    return (figures - constraint.bound) * (1 if constraint.metric.higher_is_better else -1)


def excesses(constraints: Sequence[Constraint], blocks: pd.DataFrame, count: int) -> Floats:
    """A column for each limit, as losses have it: a mean, which is above 0 beyond the limit."""
    found, blocks = np.empty((count, len(constraints))), _unweighted(blocks)
    for column, (metric, bound) in zip(found.T, constraints, strict=True):
        noise, terms = noise_of(metric), (metric.numerator, metric.denominator)
        with np.errstate(all="ignore"):
            losses = noise.losses(*(totals(blocks, term, count) for term in terms))
        column[:] = losses - noise.losses(np.array(bound), np.array(1.0))
    return found


def cautious_excess(constraints: Sequence[Constraint], blocks: pd.DataFrame) -> pd.Series:
    """By request, with the limits moved in by a standard error, so that they can be shown."""
    if not constraints or blocks.empty:
        return pd.Series(dtype=float)
    alone = blocks.assign(request=np.arange(len(blocks)))
    each = pd.DataFrame(excesses(constraints, alone, len(blocks)))
    requests = each.groupby(blocks["request"].to_numpy())
    margins = (requests.sem() ** 2).mean().fillna(0) ** 0.5
    return ((requests.mean() + margins).clip(lower=0) / each.std()).sum(axis=1)


def by_merit(table: pd.DataFrame, noise: NoiseModel) -> pd.DataFrame:
    """Best first, but those that seem to break a limit come last.

    A confirmation is no longer than a race, so a gain that is shown to be within the limits goes
    before a larger one that only seems so.
    """
    table = noise.ranked(table)
    excess, meets = table["excess"].to_numpy(float), table["meets"].to_numpy(bool)
    gains = np.cumsum((table.index == BASELINE) & (excess == 0)) == 0
    return table if meets.all() else table.iloc[np.lexsort((~(meets & gains), excess))]
