"""A strategy as the runner knows it, and back."""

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
