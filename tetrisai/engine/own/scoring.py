"""Makes the scorer that runs a user's function, compiled or as plain Python."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tetrisai.engine.own.samples import Samples
from tetrisai.engine.own.trial import ambiguity, struct_for, trial
from tetrisai.errors import InputError
from tetrisai.evaluators.base import Scorer
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import Linear, features_of
from tetrisai.jit.structs import address_of
from tetrisai.kernels import custom, layout
from tetrisai.kernels.batch import Batch
from tetrisai.usercode import pulse


def scorer(evaluator: Custom, samples: Samples) -> Scorer:
    code, weights, width, height = evaluator.code, evaluator.weights, samples.width, samples.height
    found = trial(code, tuple(weights.items()), samples)
    move, asked = struct_for(weights, samples), found.plain.asked
    move.sign = -1 if evaluator.is_reversed else 1
    move.wants_grid, move.wants_rows = "grid" in asked, "rows" in asked
    move.wants_heights = "heights" in asked
    features = found.compiled.features if found.compiled else features_of(width)
    linear = None
    if "features" in asked and features:
        linear = measure(move, Linear.of_features(features), width, height)
    beats = pulse.beats
    move.pulse = np.asarray(beats).ctypes.data if isinstance(beats, memoryview) else move.address

    value = found.plain.bound(move, features)
    errors: list[BaseException] = []
    callback = _callback(value, move, errors)
    if found.compiled:
        move.function = found.compiled.address
    else:
        move.function, move.in_python = ctypes.cast(callback, ctypes.c_void_p).value or 0, True

    def check() -> None:
        if not move.failed:
            return
        move.failed = False
        if found.compiled:  # compiled code keeps no lines, so Python repeats the move
            value()
            raise InputError(f"{code.label} fails when compiled, on a move that Python accepts")
        # Only a signal can come between the start of the callback and its `try`.
        raise errors.pop() if errors else KeyboardInterrupt

    return Scorer(
        custom.score,
        move,
        {},
        found.tolerance,
        check=check,
        why_plain=found.reason,
        is_repeatable=found.is_repeatable,
        remark=partial(ambiguity, found.plain, samples),
        referents=(found, linear, callback),
    )


def _callback(value: Callable[[], float], move: custom.Custom, errors: list[BaseException]) -> Any:
    """`value`, as a function that the kernel can call. No exception can pass through a kernel."""

    def score() -> None:
        try:
            move.value = value()
        except BaseException as error:
            errors.append(error)

    return ctypes.CFUNCTYPE(None)(score)


def measure(struct: custom.Custom | Batch, features: Linear, width: int, height: int) -> Scorer:
    """Have the struct's kernel measure the features, by the scorer that is returned."""
    linear, word = features.scorer(width, height), layout.word_for(width, height)
    struct.linear = linear.struct.address
    struct.measure = address_of(linear.kernel, linear.struct, layout.Rules(word), layout.Ply(word))
    struct.feature_count = len(linear.terms)
    struct.feature_terms[: len(linear.terms)] = list(linear.terms.values())
    return linear
