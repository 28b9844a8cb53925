"""Measures how the driver scales: `python -m experiments.benchmark`."""
