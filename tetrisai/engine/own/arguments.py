"""What a user's function may ask for, and how it is called as plain Python."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tetrisai.errors import InputError, letters_of, match_name

_OF_THE_MOVE = ("landing_height", "lines", "eroded_cells")
NAMES = ("grid", "rows", "heights", "width", "features", *_OF_THE_MOVE, "weights")


def asked_by(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the arguments that it is to get."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    unknown = [p.name for p in named if p.name not in NAMES and p.default is p.empty]
    for name in unknown if named else map(str, parameters):
        remedy = f"arguments go by name, so call each by what it needs: {', '.join(NAMES)}"
        raise InputError(f"unknown argument '{name}'; {remedy}")
    return tuple(p.name for p in named if p.name in NAMES)


def call_text(function: Callable[..., Any], values: Mapping[str, str]) -> str:
    """The arguments of a call of `function`, as code, given the code for each of `NAMES`."""
    parameters = inspect.signature(function).parameters
    return ", ".join(
        ("" if parameters[name].kind == inspect.Parameter.POSITIONAL_ONLY else f"{name}=")
        + values[name]
        for name in asked_by(function)
    )


def place_of(name: str, names: Sequence[str], kind: str = "weight") -> int:
    """Where a name is among `names`, in any spelling."""
    if not names:
        raise InputError(f"'{name}' has no value; give it under `weights`, or with --weight")
    return names.index(match_name(name, names, kind))


class Features(dict[str, float]):
    """By name: `features["holes"]` or `features.holes`."""

    def __missing__(self, name: str) -> float:
        return self[match_name(name, self, "feature")]

    def __getattr__(self, name: str) -> float:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


class _ByName:
    """Gives a sequence of weights their names. A whole weight is an int, so that it can count."""

    _named: dict[str, float]

    def __getitem__(self, key: Any) -> Any:
        if type(key) is not str:
            return super().__getitem__(key)  # type: ignore[misc]
        if key not in self._named:
            return [*self._named.values()][place_of(key, [*self._named])]
        return self._named[key]

    def __getattr__(self, name: str) -> float:
        if name.startswith("_") or name not in self:
            raise AttributeError(f"the weights have no '{name}'")
        weight: float = self[name]
        return weight

    def __contains__(self, name: object) -> bool:
        return letters_of(str(name)) in map(letters_of, self._named)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (this is `get`)

    def keys(self) -> Iterable[str]:
        return self._named.keys()

    def values(self) -> Iterable[float]:
        return self._named.values()

    def items(self) -> Iterator[tuple[str, float]]:
        yield from self._named.items()


class _WeightTuple(_ByName, tuple[float, ...]):
    pass


class _WeightArray(_ByName, np.ndarray):
    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
        return array[()] if scalar else array  # what is computed from weights has no names


def named_weights(weights: Mapping[str, float], as_array: bool) -> Any:
    """The weights by position and by name, read-only."""
    named = {name: int(value) if value.is_integer() else value for name, value in weights.items()}
    sequence: _ByName
    if as_array:
        sequence = np.frombuffer(np.array([*weights.values()], float).tobytes()).view(_WeightArray)
    else:
        sequence = _WeightTuple(named.values())
    sequence._named = named
    return sequence
