"""Problems from the two sections of a config."""

from collections import Counter

from experiments.config import load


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
