import random


def simulate(weights, seed):
    if weights["x"] < 0:
        raise ValueError("x must not be negative")
    return random.Random(seed).random() * weights["x"] - (weights["style"] == "flat")
