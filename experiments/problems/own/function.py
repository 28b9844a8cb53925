"""A Python function of weights and a seed: from a file, or from a notebook or script."""

import ast
import inspect
import os
import pickle
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiments.problems.own.settings import LARGEST_SCORE, NO_SCORE
from tetrisai.errors import InputError, match_name, shorten
from tetrisai.inputs import describe, function_reference
from tetrisai.usercode.files import Files, name_of
from tetrisai.usercode.functions import digests_of, name_of_function, pack

_CHECK_SECONDS = 0.01


class Function:
    """Making one runs none of the user's code. `load` does."""

    def __init__(self, given: str | Callable[..., Any], folder: Path) -> None:
        self.files: list[str] = []
        self.digests: dict[str, str] = {}  # of the code that is in no file
        self._packed = b""
        if callable(given):
            self.name = name_of_function(given)
            _check_arguments(given, self.name)
            self.digests, self._packed = digests_of(given), pack(given)
        elif reference := function_reference(given):
            self.files = [name_of(reference.file, folder)]
            if not reference.name:
                raise InputError(f"name the function too, as in {reference.file}:simulate")
            self.name = f"{self.files[0]}:{reference.name}"
        else:
            raise InputError(f"expected a function such as sim.py:simulate, not {describe(given)}")

    def check(self, files: Files) -> None:
        """Find the faults in its file that can be found without running it."""
        for file in self.files:
            try:
                ast.parse(files.contents[file], file)
            except (SyntaxError, ValueError, RecursionError) as error:
                line, reason = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
                raise InputError(f"{file}:{line}: {reason}") from None

    def load(self, files: Files) -> Callable[[Mapping[str, Any], int], float]:
        """This changes the working directory, so it is for the sandbox alone."""
        os.chdir(files.place())
        function = pickle.loads(self._packed) if self._packed else self._from_file(files)

        checked = time.monotonic()

        def call(weights: Mapping[str, Any], seed: int) -> float:
            nonlocal checked
            if (now := time.monotonic()) > checked + _CHECK_SECONDS:
                os.chdir(files.place())  # which moves to a copy if a file has been changed
                checked = now
            result = function(dict(weights), seed)
            with suppress(TypeError, ValueError, OverflowError):
                if not isinstance(result, str | bytes) and abs(float(result)) <= LARGEST_SCORE:
                    return float(result)
            raise InputError(f"{self.name} returned {shorten(repr(result))}, {NO_SCORE}")

        return call

    def _from_file(self, files: Files) -> Callable[..., Any]:
        file, _, name = self.name.rpartition(":")
        found = {key: each for key, each in vars(files.load(file)).items() if callable(each)}
        function: Callable[..., Any] = (
            found.get(name) or found[match_name(name, found, f"function of {file}")]
        )
        _check_arguments(function, self.name)
        return function


def _check_arguments(function: Callable[..., Any], name: str) -> None:
    try:
        with suppress(ValueError):  # a built-in may have no signature
            inspect.signature(function, follow_wrapped=False).bind("weights", "seed")
    except TypeError as error:
        raise InputError(f"{name} must take two arguments, (weights, seed): {error}") from None
