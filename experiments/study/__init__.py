"""The course of an experiment: it asks a search for candidates, has them played, and judges."""
