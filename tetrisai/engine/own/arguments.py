"""What a user's function may ask for, and how it is handed over."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tetrisai.errors import InputError, letters_of, match_name
from tetrisai.kernels.custom import Custom

MOVE_FEATURES = ("landing_height", "lines", "eroded_cells")
# Each argument, as code that takes it from the struct `move`. Python and numba run the same text.
# The capitals are constants, so that numba can unroll the function's loops and drop its checks.
ARGUMENTS = {
    "grid": "move.grid[:HEIGHT * WIDTH].reshape(HEIGHT, WIDTH){}",
    "rows": "move.rows[:HEIGHT]{}",
    "heights": "move.heights[:WIDTH]{}",
    "width": "WIDTH",
    "features": "as_features(move.features[:FEATURES])",
    **{name: f"move.{name}" for name in MOVE_FEATURES},
    "weights": "as_weights(move.weights[:WEIGHTS])",
}


def asked_by(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the arguments that it is to get."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    unknown = [p.name for p in named if p.name not in ARGUMENTS and p.default is p.empty]
    for name in unknown if named else map(str, parameters):
        remedy = f"arguments go by name, so call each by what it needs: {', '.join(ARGUMENTS)}"
        raise InputError(f"unknown argument '{name}'; {remedy}")
    return tuple(p.name for p in named if p.name in ARGUMENTS)


def call_of(
    function: Callable[..., Any], form: str, move: Custom, features: Sequence[str], **names: object
) -> Any:
    """A function of structs like `move`. The text `form` follows each array of the board.

    The `names` are `as_features` and `as_weights`.
    """
    names |= {"WIDTH": move.width, "HEIGHT": move.height, "WEIGHTS": move.weight_count}
    names |= {"FEATURES": len(features), "function": function}
    parameters = inspect.signature(function).parameters
    arguments = ", ".join(
        ("" if parameters[name].kind == inspect.Parameter.POSITIONAL_ONLY else f"{name}=")
        + ARGUMENTS[name].format(form)
        for name in asked_by(function)
    )
    return eval(f"lambda move: function({arguments})", names)


def place_of(name: str, names: Sequence[str]) -> int:
    """Where a name is among `names`, in any spelling."""
    if not names:
        raise InputError(f"'{name}' has no value; give it under `weights`, or with --weight")
    return names.index(match_name(name, names, "weight"))


class Features(dict[str, float]):
    """By name: `features["holes"]` or `features.holes`."""

    def __missing__(self, name: str) -> float:
        return self[match_name(name, self, "feature")]

    def __getattr__(self, name: str) -> float:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


class _ByName:
    """Gives a sequence of weights their names."""

    _named: dict[str, float]

    def __getitem__(self, key: Any) -> Any:
        if type(key) is not str:
            return super().__getitem__(key)  # type: ignore[misc]
        if key not in self._named:
            return [*self._named.values()][place_of(key, [*self._named])]
        return self._named[key]

    def __getattr__(self, name: str) -> Any:
        if name in ("keys", "values", "items"):
            return getattr(self._named, name)
        if name.startswith("_") or name not in self:
            raise AttributeError(f"the weights have no '{name}'")
        return self[name]

    def __contains__(self, name: object) -> bool:
        return letters_of(str(name)) in map(letters_of, self._named)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (this is `get`)


class _WeightTuple(_ByName, tuple[float, ...]):
    pass


class _WeightArray(_ByName, np.ndarray):
    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
        return array[()] if scalar else array  # what is computed from weights has no names


def named_weights(weights: Mapping[str, float], as_array: bool) -> Any:
    """The weights by position and by name, read-only."""
    named = whole(weights.items())
    sequence: _ByName
    if as_array:
        sequence = np.frombuffer(np.array([*weights.values()], float).tobytes()).view(_WeightArray)
    else:
        sequence = _WeightTuple(named.values())
    sequence._named = named
    return sequence


def whole(numbers: Iterable[tuple[str, float]]) -> dict[str, float]:
    """A whole number is an int, so that it can count and index."""
    return {name: int(number) if number.is_integer() else number for name, number in numbers}
