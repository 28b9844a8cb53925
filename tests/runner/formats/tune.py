"""The script that made the stored runs named tune."""

import random

import experiments

GOAL = 4.0


def simulate(weights, seed):
    miss = (weights["x"] - GOAL) ** 2 + abs(weights["depth"] - 2) + (weights["style"] == "flat")
    return miss + weights["width"] / 8 + random.Random(seed).gauss(0, 1)


space = {"x": (0.0, 5.0), "depth": (1, 6), "style": ["flat", "tall"], "width": [4, 2, 1]}
run = experiments.tune(simulate, space, better="lower", budget=80, backend="inline", progress=False)
