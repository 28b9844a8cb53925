"""A quadratic in a cloud's own coordinates, fitted by ridge regression to few and noisy samples."""

from typing import NamedTuple

import numpy as np

from experiments.search.axes import Floats
from experiments.search.losses import Groups

# Penalties. All but the first two grow with the dimensions, among which a signal is spread.
_OF_CHOICE, _OF_BOWL = 0.3, 0.25
_OF_SLOPE, _OF_OWN_SQUARE = 0.35, 3.0  # times the dimensions
_OF_SQUARE, _OF_PRODUCT = 2.4, 2.5  # times their square
_MOST_CROSSED = 24  # axes, whose products are terms: the cost grows with the fourth power of this


class Quadratic(NamedTuple):
    slope: Floats
    slope_noise: float  # the squared length that noise alone would give it
    hessian: Floats
    effects: Floats  # of the choices
    doubts: Floats  # the standard errors of those
    fitted: Floats  # without the luck that groups share
    residuals: Floats  # and so are these
    deviation: float  # of the residuals
    misfit: float  # the same, as a share of the losses'


def fit_quadratic(
    places: Floats, shape: Floats, choices: Floats, losses: Floats, weights: Floats, groups: Groups
) -> Quadratic:
    """A sample lies at `places @ shape` from the centre, and `choices` has a 1 for each of its own.

    The terms overlap, so that what is likely costs little: first a round bowl, then a curvature for
    each parameter alone, and only then any other. Only the last axes of `shape` are crossed.
    """
    size = places.shape[1]
    own = shape / np.linalg.norm(shape, axis=0)
    bowl = (places**2).mean(axis=1, keepdims=True)
    rows, columns = np.add(
        np.triu_indices(min(size, _MOST_CROSSED), 1), max(size - _MOST_CROSSED, 0)
    )
    families = [
        (np.ones_like(bowl), 1e-6),
        (choices, _OF_CHOICE),
        (places, _OF_SLOPE * size),
        (bowl - 1, _OF_BOWL),
        ((places @ own) ** 2 - bowl, _OF_OWN_SQUARE * size),
        (places**2 - bowl, _OF_SQUARE * size**2),
        (places[:, rows] * places[:, columns], _OF_PRODUCT * size**2),
    ]
    counts = [family.shape[1] for family, _ in families]
    scales = np.repeat([penalty for _, penalty in families], counts) ** -0.5
    plain = np.hstack([family for family, _ in families]) * scales
    terms = groups.without_luck(plain, weights)
    losses = groups.without_luck(losses[:, np.newaxis], weights)[:, 0]
    found = _ridge(terms * np.sqrt(weights)[:, np.newaxis], losses * np.sqrt(weights))
    residuals = losses - terms @ found
    deviation = max(float(np.sqrt(np.average(residuals**2, weights=weights))), 1e-9)

    parts = np.split(found * scales, np.cumsum(counts)[:-1])
    _, effects, slope, depth, own_squares, squares, products = parts
    squares = squares + (depth - own_squares.sum() - squares.sum()) / size
    half = np.diag(squares) + (own * own_squares) @ own.T
    half[rows, columns] += products
    doubts = deviation / np.sqrt(weights @ choices + _OF_CHOICE)
    spreads = (places - np.average(places, 0, weights)) ** 2
    gains = weights**2 @ spreads / (weights @ spreads + _OF_SLOPE * size) ** 2
    misfit = deviation / max(float(np.cov(losses, aweights=weights, ddof=0)) ** 0.5, deviation)
    return Quadratic(
        slope,
        deviation**2 * gains.sum(),
        half + half.T,
        effects,
        doubts,
        plain @ found,
        residuals,
        deviation,
        misfit,
    )


def _ridge(terms: Floats, values: Floats) -> Floats:
    """With a penalty of 1, by whichever of its two forms has the smaller matrix."""
    if len(terms) < terms.shape[1]:
        return np.asarray(terms.T @ _solve(terms @ terms.T, values))
    return _solve(terms.T @ terms, terms.T @ values)


def _solve(gram: Floats, values: Floats) -> Floats:
    return np.asarray(np.linalg.solve(gram + np.eye(len(gram)), values))
