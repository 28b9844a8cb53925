"""Estimates, comparisons and racing, as functions of tables."""
