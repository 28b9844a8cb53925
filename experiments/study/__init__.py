"""Conducts an experiment: asks a search for candidates, has a lab play them, and judges them."""

from experiments.study.conductor import conduct

__all__ = ["conduct"]
