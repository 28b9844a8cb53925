"""Reads and checks the description of an experiment, without importing Ray, numba or pandas."""

from experiments.config.experiment import Experiment, load

__all__ = ["Experiment", "load"]
