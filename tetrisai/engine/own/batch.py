"""Makes the scorer for a user's function of the features of many moves, such as a network."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.own.arguments import named_weights
from tetrisai.engine.own.scoring import Link
from tetrisai.engine.own.trial import Samples
from tetrisai.errors import InputError, shorten
from tetrisai.evaluators.base import Scorer
from tetrisai.evaluators.custom import Custom
from tetrisai.kernels import batch
from tetrisai.usercode.code import Code
from tetrisai.usercode.errors import blamed
from tetrisai.usercode.pulse import beat

Values = NDArray[np.float64]

_TIES = 1e-12  # of a value: what double precision may lose in a sum
_NOISE = 0.01  # of the values' spread: half precision rounds otherwise in another batch


def scorer(evaluator: Custom, samples: Samples) -> Scorer:
    code, weights, features = evaluator.code, evaluator.weights, evaluator.batch
    assert features
    names, sign = list(features.weights), -1 if evaluator.is_reversed else 1
    predict = partial(_predict, code, [named_weights(weights, True)] if weights else [], names)
    tried = [[amounts[name] for name in names] for *_, amounts in samples.moves]
    tolerance = _trial(code, predict, np.array(tried, np.float32))
    moves = batch.Batch()
    values = moves.values
    rows = moves.features[: len(values) * len(names)].reshape(len(values), len(names))

    def answer() -> None:
        np.multiply(predict(rows[: moves.gathered]), sign, out=values[: moves.gathered])
        moves.answered = True

    link = Link(moves, answer, features, samples)

    def check() -> None:
        is_in_step, moves.used = moves.used == moves.gathered, moves.gathered
        link.check()
        if not is_in_step:
            raise RuntimeError("the moves that were played are not those that were rehearsed")

    return Scorer(batch.score, moves, {}, tolerance, check=check)


def _trial(code: Code, predict: Callable[[NDArray[Any]], Values], rows: NDArray[Any]) -> float:
    """The tolerance for ties, once samples have shown that a move's value is its own."""
    values, half = predict(rows), len(rows) // 2
    apart = np.concatenate([predict(rows[:half]), predict(rows[half:])])
    finite = values[np.isfinite(values)]
    noise = _NOISE * np.ptp(finite) if len(finite) else 0
    if not np.allclose(values, apart, atol=noise):
        raise InputError(
            f"{code.label} gives the same move different values, by chance or by the other rows "
            "of its batch; switch off dropout and batch statistics, as torch's eval() does"
        )
    # The least, since a chance of losing may tell safe moves apart by very little.
    return _TIES * float(min(abs(finite), default=0))


def _predict(code: Code, extras: Sequence[Any], names: Sequence[str], rows: NDArray[Any]) -> Values:
    function = code.function
    beat()
    try:
        with code.at_home():
            returned = function(rows.copy(), *extras)
        return _as_values(returned, rows, names)
    except (Exception, SystemExit) as error:
        given = f"float32 features of shape {rows.shape}" + ", and the weights" * len(extras)
        fault = str(blamed(error, code.label, function)).rstrip(".")
        raise InputError(f"{fault}. It was given {given}") from error


def _as_values(returned: Any, rows: NDArray[Any], names: Sequence[str]) -> Values:
    if hasattr(returned, "detach"):  # a tensor, which may have a gradient or be on another device
        returned = returned.detach().cpu().double().numpy()
    values = np.asarray(returned, np.float64)
    if values.shape not in ((len(rows),), (len(rows), 1)):
        found = f"an array of shape {values.shape}" if values.ndim else shorten(str(returned))
        raise InputError(f"the evaluator must return one value for each row, not {found}")
    if np.isnan(values).any():
        row = rows[np.isnan(values).argmax()]
        move = ", ".join(f"{name}={amount:g}" for name, amount in zip(names, row, strict=True))
        raise InputError(f"the evaluator returned nan, which is not a number, for {move}")
    return values.reshape(-1)
