"""Prints a digest of the games of each case named, which every system must print alike."""

import hashlib
import sys
from functools import partial

from experiments.config import load


def blocks(problem, estimator=None, **measure):
    """All the sums of two blocks, to the last bit. One different move changes all that follows."""
    played = load({"problem": problem, "measure": measure}).plan.problem
    estimator = estimator or played.metric.estimators[0]
    return [
        sorted(played.play(played.baseline, estimator, seed, played.block_size).sums.items())
        for seed in (1, 2)
    ]


def classic(evaluator, board="10x10", estimator="count"):
    problem = {"evaluator": evaluator, "board": board}
    return blocks(problem, estimator, block_pieces=20_000, warm_up=100)


def modern():
    from tetrisai import guideline

    game = guideline.Player("cold-clear-2", beam=4).play(seed=1, max_pieces=300)
    return game.pieces, game.lines, game.attack, game.over


CASES = {
    "linear": partial(classic, "dt10"),
    "tengstrand": partial(classic, "tengstrand-1.4.1"),
    "tables": partial(classic, "tables-10x10"),
    "own-function": partial(classic, "configs/my_evaluator.py:evaluate"),
    "splitting": partial(classic, "tengstrand-1.4.1", "10x14", "splitting"),
    "wide-words": partial(classic, "dt10", "12x8"),
    "modern": modern,
    "connect-four": partial(blocks, {"game": "connect-four", "depth": 3}, block_games=20),
    "ywf": partial(blocks, {"game": "ywf", "depth": 1}, block_games=10),
}


def digest(name):
    return hashlib.sha256(repr(CASES[name]()).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(*map(digest, sys.argv[1:]))
