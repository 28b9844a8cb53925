"""Runs experiments on game evaluators and says which weights are best."""
