"""Measures how the driver scales: `python -m benchmarks.runner`."""
