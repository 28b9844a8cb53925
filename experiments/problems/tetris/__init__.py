"""Tetris as a problem."""

from experiments.problems.tetris.problem import TetrisProblem

__all__ = ["TetrisProblem"]
