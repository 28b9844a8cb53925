"""Small runs of the toy game, one for each kind of page."""

import numpy as np
import pytest

import experiments
from experiments.core.problem import Metric, Noise, Played, Replay
from experiments.problems import GAMES
from tests.runner.helpers import write_brief_report
from tests.toy import Toy

HOSTILE = [
    '<img src="x" onerror="window.injected = 1">',
    "</script><script>window.injected = 1</script>",
    '<a href="x">link</a> <b>bold</b> &amp;',
    "%{x} {{ 7 * 7 }} $x^2$ <!--",
]
SWEEP = {"a": [0, 1, 1.5, 2, 2.5, 3], "b": [0, 0.5, 1, 1.5, 2], "idle": [0, 1, 2]}
GRID = {"a": {"min": 0.5, "max": 3, "count": 6}, "b": {"min": 0.2, "max": 1.8, "count": 4}}
RANGES = {"a": {"min": 0, "max": 3}, "b": {"min": 0.3, "max": 3, "scale": "log"}}

CONFIGS = {
    "alone": {},
    "sweep": {"search": {"parameters": SWEEP}},
    "grid": {"search": {"method": "grid", "parameters": GRID}},
    "sobol": {"search": {"method": "sobol", "parameters": RANGES}},
    "optimiser": {"search": {"method": "cma_es", "population": 8, "generations": 5}},
    "learn": {"search": {"method": "learn", "fits": 3}},
    "lower": {"measure": {"metric": "filled_cells"}, "search": {"parameters": SWEEP}},
    "unbeaten": {
        "problem": {"peak": 1e5},
        "measure": {"estimator": "count"},
        "search": {"parameters": {"a": [-4, -1, 0, 1, 2, 3, 4]}},
    },
    "duel": {"problem": {"game": "duel"}, "search": {"parameters": SWEEP}},
    "hostile": {
        "name": '<img src="x" onerror="window.injected = 1">',
        "search": {
            "candidates": {name: {"weights": {"a": 2 - n / 4}} for n, name in enumerate(HOSTILE)}
        },
    },
}


class Duel(Toy):
    """Scored by a share of points, and paid for in games."""

    unit = "games"
    histogram_label = None

    def __init__(self, *arguments):
        super().__init__(*arguments)
        estimators = {"count": Noise.MEAN}
        self.metric = Metric(
            "share", "share of points", True, "points", "games", estimators, (0, 1), True
        )

    def play(self, candidate, estimator, seed, size):
        random = np.random.default_rng([seed, int(candidate.digest, 16)])
        points = random.binomial(size, 0.3 + self.truth(candidate) / 200)
        return Played({"pieces": 30 * size, "games": size, "points": points})

    def replay(self, candidate, seed):
        frames = [["...", "..."], ["...", ".R."], ["...", "YR."], [".R.", "YR."]]
        return Replay(frames, HOSTILE, {"R": "#dd3333", "Y": "#eecc22"}, round_cells=True)


def play(config, out, *, report=False, progress=False, **options):
    config = {"name": "toy", **config}
    config["problem"] = {"game": "toy", **config.get("problem", {})}
    config["measure"] = {"pieces": 16_000, **config.get("measure", {})}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(GAMES, "toy", "tests.toy:Toy")
        patch.setitem(GAMES, "duel", "tests.report.gallery:Duel")
        if not report:
            patch.setattr("experiments.report.write_report", write_brief_report)
        return experiments.run(config, out=out, backend="inline", progress=progress, **options)
