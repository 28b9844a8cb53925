"""A Python function of weights and a seed: from a file, or from a notebook or script."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from experiments.core import streams
from experiments.core.problem import Sums
from experiments.problems.own.reading import Reading
from tetrisai.errors import InputError
from tetrisai.inputs import describe, function_reference
from tetrisai.usercode.code import Code
from tetrisai.usercode.files import Files, name_of


def read_function(
    given: str | Callable[..., Any], folder: Path, listed: Files, arguments: Sequence[str]
) -> Code:
    if callable(given):
        _check_arguments(given, (code := Code.of(given, listed)).label, arguments)
        return code
    if not (reference := function_reference(given)):
        raise InputError(f"expected a function such as sim.py:simulate, not {describe(given)}")
    if not reference.name:
        raise InputError(f"name the function too, as in {reference.file}:simulate")
    return Code.in_file(name_of(reference.file, folder), reference.name, listed)


def load_function(code: Code, reading: Reading, arguments: Sequence[str]) -> Callable[..., Sums]:
    """This changes the working directory, so it is for the child process alone."""
    functions: dict[Path | None, Any] = {}  # after an edit, it is loaded again from a copy

    def current() -> Any:
        if (copy := code.files.copy) not in functions:
            os.chdir(copy or code.files.folder)
            function, loaded = code.load()
            loaded.share_with_pools()
            _check_arguments(function, code.label, arguments)
            functions[copy] = function
            if len(functions) > 1:  # the child process has seen to the first
                streams.find_in(function)
        return functions[copy]

    def call(players: Sequence[Mapping[str, Any]], seed: int, *instance: object) -> Sums:
        result = current()(*map(dict, players), seed, *map(deepcopy, instance))
        return reading.of_result(result, f"{code.label} returned")

    code.files.undisturbed(current)
    return call


def _check_arguments(function: Callable[..., Any], name: str, arguments: Sequence[str]) -> None:
    try:
        with suppress(ValueError):  # a built-in may have no signature
            inspect.signature(function, follow_wrapped=False).bind(*arguments)
    except TypeError as error:
        wanted = f"{'two' if len(arguments) == 2 else 'three'} arguments, ({', '.join(arguments)})"
        raise InputError(f"{name} must take {wanted}: {error}") from None
