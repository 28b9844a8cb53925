"""Compares two candidates of a stored run, from its blocks."""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.core.instances import INSTANCE
from experiments.core.problem import Metric
from experiments.stats.models import noise_of
from experiments.stats.pentanomial import EVEN
from tetrisai.errors import InputError


class Difference(NamedTuple):
    """One score less another, with its 95% interval."""

    estimate: float
    low: float
    high: float


def difference(pair: pd.DataFrame, blocks: pd.DataFrame, metric: Metric, unit: str) -> Difference:
    """The score of the first of two rows of `candidates`, less that of the second."""
    rows = pair.to_dict("records")
    scored = [_blocks_behind(row, blocks, metric, unit) for row in rows]
    if rows[0]["digest"] == rows[1]["digest"]:
        return Difference(0.0, 0.0, 0.0)
    both = pd.concat(part.assign(request=request) for request, part in enumerate(scored))
    noise = noise_of(metric)
    estimates = noise.summarise(both, [row["estimator"] for row in rows])
    return Difference(*noise.differences(estimates[:1], estimates[1:]).iloc[0].tolist())


def _blocks_behind(
    row: dict[Any, Any], blocks: pd.DataFrame, metric: Metric, unit: str
) -> pd.DataFrame:
    """The blocks that a score came from, known by their sums.

    A candidate may have played in several stages, and a live run has blocks newer than its tables.
    """
    own = blocks[(blocks["digest"] == row["digest"]) & (blocks["estimator"] == row["estimator"])]
    own = own.assign(**{EVEN: metric.elo and row["low"] == row["high"]})
    ranked = own[~own["stage"].str.startswith("confirm")]
    fitting = []
    for _, series in ranked.groupby(["stage", "method", "variant"], sort=False):
        first = pd.DataFrame(series[series[unit].cumsum().round() <= row[unit]])
        if len(first) and round(first[unit].sum()) == row[unit]:
            estimate = noise_of(metric).summarise(first.assign(request=0), [row["estimator"]])
            is_withheld = row.get("heavy_tail") and estimate["heavy_tail"].item()
            if is_withheld or np.isclose(estimate["score"].item(), row["score"], rtol=1e-9, atol=0):
                return first
            fitting.append((abs(estimate["score"].item() - row["score"]), first))
    if fitting and INSTANCE in blocks:  # whose weights have moved a little since
        return min(fitting, key=itemgetter(0))[1]
    raise InputError(f"'{row['name']}' has no score, or its blocks are no longer in the folder")
