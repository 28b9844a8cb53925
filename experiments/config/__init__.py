"""Reads and checks the description of an experiment."""
