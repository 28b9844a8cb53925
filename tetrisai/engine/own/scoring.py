"""Makes the scorer that runs a user's function, compiled or as plain Python."""

import ctypes
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from tetrisai.engine.own.compiling import Compiled
from tetrisai.engine.own.plain import in_python
from tetrisai.engine.own.trial import Samples, Trial
from tetrisai.errors import InputError
from tetrisai.evaluators.base import Scorer
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import Linear, features_of
from tetrisai.jit.structs import address_of
from tetrisai.kernels import custom, layout
from tetrisai.usercode import pulse

_trial = lru_cache(maxsize=256)(Trial)
# A kernel calls it as it calls jitted code: with places for a result and an error, and its struct.
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)


def scorer(evaluator: Custom, samples: Samples) -> Scorer:
    code, weights = evaluator.code, evaluator.weights
    trial = _trial(code, tuple(weights.items()), samples)
    move, asked, machine = trial.struct(), trial.asked, trial.machine
    move.sign = -1 if evaluator.is_reversed else 1
    move.wants_grid, move.wants_rows = "grid" in asked, "rows" in asked
    move.wants_heights, move.in_python = "heights" in asked, isinstance(machine, str)
    beats = pulse.beats
    move.pulse = np.asarray(beats).ctypes.data if isinstance(beats, memoryview) else move.address

    features = features_of(samples.width) if isinstance(machine, str) else machine.features
    value = in_python(code, weights, move, features, trial.as_arrays)
    terms = Linear.of_features(features if "features" in asked else ())
    link = Link(move, lambda: setattr(move, "value", value()), terms, samples)
    if isinstance(machine, Compiled):
        move.function = machine.address

    def check() -> None:
        if move.failed and not move.in_python:  # compiled code keeps no lines, so Python repeats it
            move.failed = False
            value()
            raise InputError(f"{code.label} fails when compiled, on a move that Python accepts")
        link.check()

    return Scorer(
        custom.score,
        move,
        {},
        trial.tolerance,
        check=check,
        why_plain=machine if isinstance(machine, str) else "",
        is_repeatable=trial.is_repeatable,
        remark=trial.ambiguity,
    )


class Link:
    """Has a struct's kernel measure features and call a function, for as long as this lives."""

    def __init__(
        self, struct: custom.Own, function: Callable[[], None], features: Linear, samples: Samples
    ) -> None:
        errors = list[BaseException]()

        def call(*_: object) -> int:
            try:
                function()
            except BaseException as error:  # none can pass through a kernel, so it is kept
                errors.append(error)
            return 0

        self._struct, self._errors, self._callback = struct, errors, _Callback(call)
        struct.function = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        if features.weights:
            linear = self._linear = features.scorer(samples.width, samples.height)
            word = layout.word_for(samples.width, samples.height)
            examples = linear.struct, layout.Rules(word), layout.Ply(word)
            struct.measure = address_of(linear.kernel, *examples)
            struct.linear = linear.struct.address
            struct.feature_count = len(linear.terms)
            struct.feature_terms[: len(linear.terms)] = list(linear.terms.values())

    def check(self) -> None:
        """Raise what the function did. Only a signal can come before the `try` of its call."""
        if self._struct.failed:
            self._struct.failed = False
            raise self._errors.pop() if self._errors else KeyboardInterrupt()
