"""A strategy as the runner knows it, and back."""

from functools import lru_cache

from experiments.core.problem import Candidate
from tetrisai.strategy import Strategy


def candidate_of(strategy: Strategy) -> Candidate:
    evaluator = strategy.evaluator
    return Candidate(strategy.settings(), evaluator.arrays(), code=getattr(evaluator, "code", None))


def strategy_of(candidate: Candidate) -> Strategy:
    strategy = Strategy.from_settings(
        {**candidate.settings, "code": candidate.code}, candidate.arrays
    )
    return strategy.renamed(str(candidate.labels.get("evaluator", strategy.evaluator.name)))


@lru_cache(maxsize=1 << 14)  # a run's tables are drawn up again and again
def weights_in_force(candidate: Candidate, size: tuple[int, int]) -> dict[str, float]:
    evaluator = strategy_of(candidate).evaluator
    return {name: evaluator.weight(name) for name in evaluator.weight_names(size)}
