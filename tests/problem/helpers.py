"""Problems from the two sections of a config."""

from collections import Counter

import pandas as pd

from experiments.config import load
from tests.scores import intervals, summarise


def problem_of(measure=None, **settings):
    return load({"problem": settings, "measure": measure}).plan.problem


def pooled(problem, estimator, blocks, size=None):
    """The baseline's sums over that many blocks."""
    total = Counter()
    for seed in range(blocks):
        total.update(
            problem.play(problem.baseline, estimator, seed, size or problem.block_size).sums
        )
    return total


def estimated(problem, estimator, blocks):
    """The baseline's estimates, interval and sums, from that many blocks."""
    played = (
        problem.play(problem.baseline, estimator, seed, problem.block_size)
        for seed in range(blocks)
    )
    table, metric = pd.DataFrame(block.sums for block in played), problem.metric
    found = summarise(table.assign(request=0), [metric.estimators[estimator]], metric)
    return {**table.sum(), **found.iloc[0], **intervals(found, metric).iloc[0]}
