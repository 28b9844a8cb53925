"""Measures how often the statistics are right, on blocks that were really played."""
