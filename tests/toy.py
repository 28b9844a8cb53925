"""A cheap problem whose true scores are known."""

from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np

from experiments.config.stages import plan_stages
from experiments.core.chains import Fitter
from experiments.core.problem import (
    Candidate,
    Metric,
    Noise,
    Parameter,
    Played,
    Problem,
    Replay,
    Wording,
)
from experiments.core.sections import Measure, Number, Section, Text, match_keys
from tetrisai.errors import InputError, match_name

OPTIMUM = {"a": 2.0, "b": 1.0, "table_1": 1.0, "table_2": 1.0, "idle": None}
METRICS = {
    "lines_per_game": Metric(
        "lines_per_game",
        "lines per game",
        higher_is_better=True,
        numerator="lines",
        denominator="games",
        estimators={"count": Noise.EVENTS, "splitting": Noise.FLOW},
    ),
    "filled_cells": Metric(
        "filled_cells",
        "filled cells",
        higher_is_better=False,
        numerator="cells",
        denominator="pieces",
        estimators={"count": Noise.MEAN},
    ),
}


class ToySettings(Section):
    game: Text = "toy"
    peak: Number = 100.0
    weights: dict[str, Number] = {}  # noqa: RUF012


class Toy(Problem):
    """Lines per game are `peak` · exp(−d), with d the squared distance from `OPTIMUM`.

    Every weight starts at 1, so `a: 2` is e times the baseline. Candidates play independently.
    """

    Settings = ToySettings
    MeasureSettings = Measure
    unit = "pieces"
    wording = Wording(histogram_label="filled cells")
    title = "a toy"

    def __init__(self, settings, measure, folder=Path()):
        self.peak = settings.peak
        self.metric = METRICS[measure.metric or "lines_per_game"]
        self.baseline = Candidate({"weights": dict.fromkeys(OPTIMUM, 1.0) | settings.weights})
        self.game = {"game": "toy", "peak": self.peak}
        self.block_size = measure.block_size or 1000

    def truth(self, candidate):
        weights = candidate.weights
        distance = sum((weights[name] - best) ** 2 for name, best in OPTIMUM.items() if best)
        if self.metric.name == "filled_cells":
            return 20 + distance
        return self.peak * np.exp(-min(distance, 20))

    def candidate(self, changes):
        weights = {
            match_name(name, OPTIMUM, "weight", ("weights", name)): float(value)
            for name, value in changes.get("weights", {}).items()
        }
        return self.with_weights(self.baseline, weights)

    def with_weights(self, candidate, weights):
        return Candidate({"weights": {**candidate.weights, **weights}})

    def parameters(self, pattern):
        names = [name for name in OPTIMUM if fnmatchcase(name, pattern)]
        return [
            Parameter(name, self.baseline.weights[name], -100, 100, 0.5)
            for name in names or [match_name(pattern, OPTIMUM, "parameter")]
        ]

    def play(self, candidate, estimator, seed, size):
        random = np.random.default_rng([seed, int(candidate.digest, 16)])
        truth = self.truth(candidate)
        if self.metric.name == "filled_cells":
            sums = {"games": 0, "cells": size * truth + 10 * size**0.5 * random.normal()}
        elif estimator == "count":
            games = random.binomial(size, 1 / (1 + truth))
            sums = {"games": games, "lines": size - games}
        else:
            lines = size / 10
            sums = {"games": lines / truth * random.lognormal(-0.125, 0.5), "lines": lines}
        histogram = size * 0.2 * 0.8 ** np.arange(40.0)
        return Played({"pieces": size, **sums}, histogram)

    def smallest_block(self, estimator):
        return 100

    def fingerprint(self, candidate):
        return f"toy-{self.truth(candidate):.6g}"

    def replay(self, candidate, seed):
        return Replay([["..", "X."], ["X.", "XX"]], ["one", "two"], {"X": "#3366cc"})

    def player_files(self, candidate, stem):
        return {"weights": dict(candidate.weights)}, {}

    def pilot_estimator(self):
        return "count" if len(self.metric.estimators) > 1 else None

    def choose_estimator(self, pilot):
        return "splitting" if pilot and pilot["games"] < 3 else "count"

    def sensitivity(self, candidate, names, seed):
        gradients = np.random.default_rng(seed).normal(size=(50, len(names)))
        return gradients * [1.0 if name == "b" else 0.02 for name in names]

    def fitter(self, settings):
        if (steps := int(match_keys(settings, ["steps"]).get("steps", 4))) < 1:
            raise InputError("expected at least 1", ("steps",))
        return ToyFitter(self.baseline, steps)


class ToyFitter(Fitter):
    """Each step takes `a` about half of the way to its optimum."""

    def __init__(self, start, steps):
        self.start, self.steps, self.settings = start, steps, {"steps": steps}

    def advance(self, state, number, seed):
        error = state["error"] if state else np.ones(1)
        error = error * np.random.default_rng(seed).uniform(0.4, 0.6)
        lines = 100 * float(np.exp(-(error[0] ** 2)))
        sums = {"backups": 1000 * (number + 1), "error": float(error[0]), "lines_per_game": lines}
        return {"error": error}, sums

    def candidate(self, state):
        weights = {**self.start.weights, "a": OPTIMUM["a"] - float(state["error"][0])}
        return Candidate({"weights": weights}, dict(state))

    def sample(self):
        return self.candidate({"error": np.ones(1)})


def toy_plan(search=None, *, seed=1, problem=None, **measure):
    """By default a candidate plays 32 blocks."""
    measure = Measure.parse({"pieces": 32_000, **measure})
    return plan_stages(seed, partial(Toy, ToySettings.parse(problem or {})), measure, search)
