"""Train a small network in the environment, and then measure it beside the presets.

    python configs/my_network.py

The network gives each placement a log risk: the logarithm of the discounted chance of losing after
it. That is learnt by temporal differences, and lower is better, as with every evaluator.
"""

import argparse

import numpy as np

import experiments
from tetrisai import Player
from tetrisai.env import VectorEnv

FEATURES = [*Player("dt10").evaluator.weights, "aggregate_height", "max_height", "bumpiness"]
BOARDS, HIDDEN, DISCOUNT, RATE = 128, 32, 0.95, 0.003


class Network:
    """One hidden layer, trained by Adam."""

    def __init__(self, samples, rng):
        self.centre, self.scale = samples.mean(axis=0), samples.std(axis=0) + 1
        first = rng.standard_normal((len(FEATURES), HIDDEN), np.float32) / 3
        self.weights = [first, *(np.zeros(size, np.float32) for size in (HIDDEN, HIDDEN, 1))]
        self.moments = [np.zeros((2, *weights.shape), np.float32) for weights in self.weights]

    def layers(self, features):
        inputs = (features - self.centre) / self.scale
        hidden = np.maximum(inputs @ self.weights[0] + self.weights[1], 0)
        return inputs, hidden, hidden @ self.weights[2] + self.weights[3]

    def predict(self, features):
        return self.layers(features)[-1]

    def learn(self, features, targets, rate):
        inputs, hidden, risks = self.layers(features)
        # A relative error, so that a risk of one in a million is learnt as well as one in ten.
        errors = 1 - np.exp(np.minimum(targets - risks, 3))
        back = np.outer(errors, self.weights[2]) * (hidden > 0)
        gradients = inputs.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum()
        for weights, (mean, square), slope in zip(
            self.weights, self.moments, gradients, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-8)


def risks_of(network, seen):
    risks = np.full(seen["action_mask"].shape, np.inf, np.float32)
    risks[seen["action_mask"]] = network.predict(seen["features"][seen["action_mask"]])
    return risks


def train(board, steps):
    env, rng = VectorEnv(BOARDS, board, features=FEATURES), np.random.default_rng(0)
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(12):
        seen, *_ = env.step(env.action_space.sample())
    network = Network(seen["features"][seen["action_mask"]], rng)

    blunders = np.linspace(0, 0.15, BOARDS)  # random moves keep some boards in danger
    risks = risks_of(network, seen)
    for step in range(steps):
        actions = np.where(
            rng.random(BOARDS) < blunders, env.action_space.sample(), risks.argmin(1)
        )
        playing = seen["action_mask"].any(axis=1)  # the others were lost, and now start again
        chosen = seen["features"][playing, actions[playing]]
        seen, *_ = env.step(actions)
        risks = risks_of(network, seen)
        targets = np.minimum(risks.min(axis=1) + np.log(DISCOUNT), 0)  # 0 if there is no move
        network.learn(chosen, targets[playing], RATE * (1 - step / steps))
    return network


def measure(network, board, pieces, **options):
    player = Player(network.predict, features=FEATURES, batch=True)
    candidates = {"network": {"evaluator": player}, "bcts": {"evaluator": "bcts"}}
    config = {
        "name": "my-network",
        "problem": {"board": board, "rules": "drop", "evaluator": "dt10"},
        "measure": {"pieces": pieces, "racing": False},
        "search": {"method": "list", "candidates": candidates},
    }
    return experiments.run(config, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--board", default="10x20")
    parser.add_argument("--steps", type=int, default=20_000, help="of training")
    parser.add_argument("--pieces", type=int, default=6_400_000, help="to measure each player")
    parser.add_argument("--out", help="the folder of the results")
    given = parser.parse_args()
    run = measure(train(given.board, given.steps), given.board, given.pieces, out=given.out)
    print(run.candidates[["name", "score", "low", "high", "estimator"]].round().to_string())
