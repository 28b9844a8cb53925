"""Prints a digest of the games of each case named, which every system must print alike."""

import hashlib
import sys
from functools import partial

import numpy as np

from experiments.config import load

DELLACHERIE = {"height": 1, "eroded": -1, "rows": 1, "columns": 1, "holes": 4, "wells": 1}


def blocks(problem, estimator=None, **measure):
    """All the sums of two blocks, to the last bit. One different move changes all that follows."""
    played = load({"problem": problem, "measure": measure}).plan.problem
    estimator = estimator or next(iter(played.metric.estimators))
    return [
        sorted(played.play(played.baseline, estimator, seed, played.block_size).sums.items())
        for seed in (1, 2)
    ]


def classic(evaluator, board="10x10", estimator="count", pieces=20_000, **settings):
    problem = {"evaluator": evaluator, "board": board, **settings}
    return blocks(problem, estimator, block_pieces=pieces, warm_up=100)


def network(features):
    """In whole numbers, since a matrix product may round differently on another processor."""
    return features @ np.array([2, -2, 2, 3, -1, 2, 1, 10, -1], np.float32)


def fit():
    problem = load({"problem": {"evaluator": "dt10", "board": "10x10"}}).plan.problem
    return problem.fitter({}).sample().digest


def hidden_layer():
    problem = load({"problem": {"evaluator": "dt10", "board": "10x10"}}).plan.problem
    fitter = problem.fitter({"backups": 1, "hidden_layer": True, "layer_from": 0})
    state, sums = fitter.advance(None, 0, 1)
    return fitter.candidate(state).digest, sums


def critic():
    """The close calls of its first survey, and the tables beside them."""
    problem = {"evaluator": "tengstrand-1.4.1", "board": "10x8", "generator": "bag"}
    plan = load(
        {"problem": problem, "search": {"method": "critic", "parameters": ["altitude"]}}
    ).plan
    ((lesson, student),) = plan.critic.jobs(None, 0, 1)
    state, _ = plan.critic.join(None, 0, [lesson._replace(backups=1).run(plan.problem, student)])
    found = [job.run(plan.problem, each) for job, each in plan.critic.jobs(state, 2, 1)]
    return [hashlib.sha256(each.tobytes()).hexdigest() for part in found for each in part.values()]


def environment():
    from tetrisai.env import VectorEnv

    env, history = VectorEnv(20, board="10x10", features="dt10"), hashlib.sha256()
    seen, _ = env.reset(seed=1)
    for _ in range(200):
        history.update(seen["features"].tobytes() + seen["board"].tobytes())
        equities = np.where(seen["action_mask"], network(seen["features"]), np.inf)
        seen, *_ = env.step(equities.argmin(axis=1))
    return history.hexdigest()


def modern():
    from tetrisai import guideline

    game = guideline.Player(beam=4).play(seed=1, garbage_rate=0.3, max_pieces=300)
    return game.pieces, game.lines, game.attack, game.over, game.state.columns


CASES = {
    "dt10": partial(classic, "dt10"),
    "bcts": partial(classic, "bcts"),
    "tengstrand": partial(classic, "tengstrand-1.4.1"),
    # Only this gives Tengstrand's sieve a ceiling, and with AVX-512 only this takes that sieve.
    "lookahead": partial(classic, "tengstrand-1.4.1", "10x8", pieces=2000, known_pieces=2, depth=2),
    "tables": partial(classic, "tables-10x10"),
    "own-function": partial(classic, "configs/my_evaluator.py:evaluate", weights=DELLACHERIE),
    "network": partial(classic, network, pieces=2000, features="dt10", batch=True),
    "environment": environment,
    "fit": fit,
    "hidden-layer": hidden_layer,
    "critic": critic,
    "splitting": partial(classic, "tengstrand-1.4.1", "10x14", "splitting"),
    "wide-words": partial(classic, "dt10", "12x8"),
    "modern": modern,
    "connect-four": partial(blocks, {"game": "connect-four", "depth": 3}, block_games=20),
    "ywf": partial(blocks, {"game": "ywf", "depth": 1}, block_games=10),
}


def chosen(session):
    """The cases that pytest's `-k` has left."""
    parameters = [item.callspec.params for item in session.items if hasattr(item, "callspec")]
    return [each["case"] for each in parameters if "case" in each]


def digest(name):
    return hashlib.sha256(repr(CASES[name]()).encode()).hexdigest()[:16]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, digest(name), flush=True)
