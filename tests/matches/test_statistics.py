import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import experiments
from experiments.core.pairs import PENTANOMIAL, POINTS
from experiments.core.sections import SprtSettings
from experiments.stats.models import noise_of
from experiments.stats.pentanomial import log_likelihood_ratios
from tetrisai.errors import InputError

SCORES = np.linspace(0, 1, 5)


def strength(shares, model):
    mean = shares @ SCORES
    if model == "logistic":
        return 400 * np.log10(mean / (1 - mean))
    return 800 / np.log(10) * (mean - 0.5) / np.sqrt(2 * shares @ (SCORES - mean) ** 2)


@pytest.mark.parametrize(
    ("counts", "upper", "model", "expected"),
    [  # The first two are from Stockfish's commits 218c74ec and 7b550409.
        ([372, 17511, 39320, 17934, 399], 2, "normalized", (2.93, 1.10, 2.17)),
        ([153, 7022, 20132, 7354, 155], 2, "normalised", (2.93, 1.68, 3.54)),
        ([10, 80, 200, 120, 20], 5, "normalized", (1.32, 24.28, 40.27)),
        ([10, 80, 200, 120, 20], 5, "Logistic", (2.08, 24.28, 40.27)),
    ],
)
def test_published_results_are_reproduced(counts, upper, model, expected):
    test = experiments.sprt(counts, bounds=(0, upper), model=model)
    assert (test.llr, test.elo, test.nelo) == pytest.approx(expected, abs=0.005)
    assert test.elo_low < test.elo < test.elo_high and test.nelo_low < test.nelo < test.nelo_high


def test_the_text_is_the_customary_one():
    assert str(experiments.sprt(np.array([153, 7022, 20132, 7354, 155]), (0, 2))).split("\n") == [
        "LLR: 2.93 (-2.94,2.94) <0.00,2.00>",
        "Total: 69632",
        "Ptnml(0-2): 153, 7022, 20132, 7354, 155",
        "Elo: 1.68 (0.44 to 2.91), nElo: 3.54 (0.94 to 6.14)",
    ]


@pytest.mark.parametrize("model", ["normalized", "logistic"])
@pytest.mark.parametrize("seed", range(6))
def test_the_ratio_is_that_of_a_general_optimiser(seed, model):
    random = np.random.default_rng(seed)
    counts = 1 + random.multinomial(300, random.dirichlet([0.7] * 5))
    bounds = sorted(random.uniform(-100, 100, 2))

    def likelihood(elo):
        def shares(logs):
            return np.exp(logs) / np.exp(logs).sum()

        has_elo = {"type": "eq", "fun": lambda logs: (strength(shares(logs), model) - elo) / 100}
        found = optimize.minimize(
            lambda logs: -counts @ np.log(shares(logs)) / 300,
            np.zeros(5),
            constraints=has_elo,
            tol=1e-13,
        )
        return -300 * found.fun

    expected = likelihood(bounds[1]) - likelihood(bounds[0])
    assert experiments.sprt(counts, bounds, model=model).llr == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("counts", "decision"),
    [
        ([0, 0, 0, 0, 0], None),
        ([0, 0, 0, 0, 20], None),
        ([0, 0, 0, 0, 200], "H1"),
        ([200, 0, 0, 0, 0], "H0"),
        ([0, 0, 10**9, 0, 0], "H0"),
    ],
)
def test_empty_cells_do_no_harm(counts, decision):
    test = experiments.sprt(counts)
    assert np.isfinite(test.llr) and test.decision == decision
    assert test.elo_low < test.elo_high


@pytest.mark.parametrize("shares", [[1, 20, 58, 20, 1], [30, 0, 5, 60, 0], [1, 0, 195, 0, 1]])
@pytest.mark.parametrize("is_better", [False, True])
def test_the_error_rates_hold_with_a_look_after_every_pair(shares, is_better):
    """The truth is at one bound. Lopsided and nearly always level pairs are the hard ones."""
    shares = np.array(shares) / sum(shares)
    settings = SprtSettings(bounds=np.add([0, 60], -60 * is_better).tolist())
    assert strength(shares, "normalized") == pytest.approx(0, abs=1e-9)
    random, counts = np.random.default_rng(1), np.zeros((1000, 5))
    lower, upper, passed = *settings.limits, 0
    while len(counts):
        counts += random.multinomial(1, shares, len(counts))
        ratios = log_likelihood_ratios(counts, settings)
        passed += (ratios >= upper).sum()
        counts = counts[(lower < ratios) & (ratios < upper)]
    assert abs(1000 * is_better - passed) <= 65


@pytest.mark.parametrize("shares", [[1, 20, 58, 20, 1], [1, 0, 0, 2, 0], [1, 0, 47, 2, 0]])
@pytest.mark.parametrize("pairs", [4, 8, 30, 300])
def test_an_even_match_seldom_looks_won(shares, pairs):
    runs = 4000
    outcomes = np.random.default_rng(2).choice(5, runs * pairs, p=np.divide(shares, sum(shares)))
    blocks = pd.DataFrame(np.eye(5)[outcomes], columns=PENTANOMIAL)
    blocks = blocks.assign(request=blocks.index // pairs, pairs=1, pair_scores=outcomes / 4)
    noise = noise_of(POINTS)
    lows = noise.intervals(noise.summarise(blocks, ["count"] * runs))["low"]
    assert (lows > 0.5).mean() < 0.03


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"counts": [10, 5, 12]}, "expected five counts"),
        ({"counts": "12345"}, "expected five counts"),
        ({"counts": [1, 2, -3, 4, 5]}, "expected counts from 0"),
        ({"counts": [1, 2, 0.5, 4, 5]}, "whole number"),
        ({"bounds": (5, 0)}, "the lower first"),
        ({"bounds": (0, 5000)}, "at most 200"),
        ({"model": "bayes"}, "normalized"),
        ({"alpha": 0.6, "beta": 0.6}, "less than 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        experiments.sprt(**{"counts": [1, 2, 3, 4, 5], **arguments})
