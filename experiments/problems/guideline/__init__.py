"""The modern game as a problem."""

from experiments.problems.guideline.problem import GuidelineProblem

__all__ = ["GuidelineProblem"]
