"""Makes the scorer that runs a user's function, compiled or as plain Python."""

import ctypes
from collections.abc import Callable
from functools import partial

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
    callback = Callback(lambda: setattr(move, "value", value()))
    move.function = found.compiled.address if found.compiled else callback.address
    move.in_python = not found.compiled

    def check() -> None:
        if not move.failed:
            return
        move.failed = False
        if found.compiled:  # compiled code keeps no lines, so Python repeats the move
            value()
            raise InputError(f"{code.label} fails when compiled, on a move that Python accepts")
        raise callback.error()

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


class Callback:
    """A function that a kernel can call. No exception can pass through one, so it is kept."""

    def __init__(self, function: Callable[[], None]) -> None:
        errors = self._errors = list[BaseException]()

        def call() -> None:
            try:
                function()
            except BaseException as error:
                errors.append(error)

        self._pointer = ctypes.CFUNCTYPE(None)(call)
        self.address = ctypes.cast(self._pointer, ctypes.c_void_p).value or 0

    def error(self) -> BaseException:
        """Only a signal can come between the start of the call and its `try`."""
        return self._errors.pop() if self._errors else KeyboardInterrupt()


def measure(struct: custom.Custom | Batch, features: Linear, width: int, height: int) -> Scorer:
    """Have the struct's kernel measure the features, by the scorer that is returned."""
    linear, word = features.scorer(width, height), layout.word_for(width, height)
    struct.linear = linear.struct.address
    struct.measure = address_of(linear.kernel, linear.struct, layout.Rules(word), layout.Ply(word))
    struct.feature_count = len(linear.terms)
    struct.feature_terms[: len(linear.terms)] = list(linear.terms.values())
    return linear
