"""The config that the keywords of `tune` and of `Study` stand for."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, TypedDict, cast

from experiments.config.starts import best_weights
from experiments.search.axes import nearest_multiple
from experiments.search.parameters import Span
from experiments.search.resolving import multiples_within
from tetrisai.errors import InputError, match_name
from tetrisai.inputs import as_path, describe

Start = Mapping[str, Any] | str | Path


class Searching(TypedDict, total=False):
    better: str
    metric: str | None
    require: Mapping[str, Mapping[str, float]] | None
    seed: int
    start: Start | Sequence[Start] | None
    allowed: Callable[[dict[str, Any]], object] | str | None
    instances: Iterable[Any] | None
    test_instances: Iterable[Any] | None
    population: int | None
    retries: int | None


def config_of(name: str, parameters: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """It has no limit yet, and nothing that scores the weights."""
    if not isinstance(parameters, Mapping):
        raise InputError(f"expected the parameters as a dict, not {describe(parameters)}")
    for key in given.keys() - Searching.__optional_keys__:
        proper = match_name(key, sorted(Searching.__optional_keys__), "keyword")
        raise InputError(f"write the keyword {key} as {proper}")
    start = given.get("start") or {}
    first, *further = start if isinstance(start, list | tuple) else [start]
    spans, weights = {}, dict(first if isinstance(first, Mapping) else best_weights(as_path(first)))
    for key, values in parameters.items():
        try:
            spans[key] = span_of(values)
            if key not in weights:
                weights[key] = _middle(Span.parse(spans[key]))
        except InputError as error:
            raise InputError(f"the parameter '{key}': {error}") from None

    def section(*keys: str) -> dict[str, Any]:
        return {key: _lasting(given[key]) for key in keys if key in given}

    return {
        "name": re.sub(r"[^\w-]", "", name)[:80] or "function",
        **section("seed"),
        "problem": {"weights": weights}
        | section("better", "retries", "instances", "test_instances"),
        "measure": section("metric", "require"),
        "search": {"method": "auto", "parameters": spans, "start": further or None}
        | section("allowed", "population"),
    }


def span_of(given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise InputError("expected (low, high), a list of choices or a dict; `start` fixes a value")
    if not isinstance(given, tuple) or any(isinstance(end, bool | str | None) for end in given):
        return {"choices": list(given)}
    if len(given) != 2:
        raise InputError("a tuple is a range, (low, high); write choices as a list")
    whole = all(isinstance(end, Integral) for end in given)
    return {"min": given[0], "max": given[1], "type": "int" if whole else "float"}


def _middle(span: Span) -> Any:
    if span.choices:
        return span.choices[0]
    if span.min is None or span.max is None:
        raise InputError("give it a min and a max, or a value in `start`")
    middle = (span.min + span.max) / 2
    if span.scale == "log" and span.min * span.max > 0:
        middle = math.copysign(math.sqrt(span.min * span.max), middle)
    if span.multiple_of:
        first, last = multiples_within(span.min, span.max, span.multiple_of)
        middle = min(max(nearest_multiple(middle, span.multiple_of), first), last)
    return math.floor(middle) if span.type == "int" else float(f"{middle:.15g}")


def _lasting(value: Any) -> Any:
    """A config is read several times. Paths from a set or a folder come in any order."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return value
    values = list(value)
    if hasattr(value, "columns"):  # a table, whose rows are meant
        values = cast(Any, value).to_dict("records")
    are_found = not isinstance(value, Sequence) and all(isinstance(each, Path) for each in values)
    return sorted(values, key=str) if are_found or isinstance(value, set | frozenset) else values
