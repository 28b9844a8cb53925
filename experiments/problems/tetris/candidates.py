"""A strategy as the runner knows it, and back."""

from experiments.core.problem import Candidate
from tetrisai.strategy import Strategy


def candidate_of(strategy: Strategy) -> Candidate:
    return Candidate(strategy.settings(), strategy.evaluator.arrays())


def strategy_of(candidate: Candidate) -> Strategy:
    return Strategy.from_settings(candidate.settings, candidate.arrays)
