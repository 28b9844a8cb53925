"""The course of an experiment: it asks a search for candidates, has them played, and judges."""

from experiments.study.course import Course

__all__ = ["Course"]
