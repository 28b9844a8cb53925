"""Checks the config's parameters against the problem, and gives them their ranges and scales."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from experiments.core.abilities import HasSettings
from experiments.core.problem import Parameter, Problem, Value, like
from experiments.core.sections import as_text
from experiments.search.axes import Axis, candidate_at, nearest_multiple
from experiments.search.parameters import DEFAULT_COUNT, MOST_CANDIDATES, Span
from tetrisai.errors import InputError, KeyPath, letters_of, under
from tetrisai.inputs import as_boolean, as_integer, as_number

# A searched parameter is a column of the run's tables, beside these.
TAKEN_NAMES = frozenset(
    {"name", "score", "low", "high", "pieces", "games", "estimator", "status", "digest"}
    | {"difference", "difference_low", "difference_high"}
    | {"heavy_tail", "confirmed_heavy_tail"}
    | {"confirmed_score", "confirmed_low", "confirmed_high", "elo", "elo_low", "elo_high"}
    | {"nelo", "nelo_low", "nelo_high"}
    | {"step", "stage", "candidates", "leader", "blocks", "median", "calls", "failure"}
)


_DEFAULT_REACH = 2  # steps to each side of the baseline, where a design is given no bound
_LARGEST = 1e15  # keeps a drifting optimiser's weights finite
_MOST_MULTIPLES = 21  # a design tries all those of a range, up to so many
_MOST_WHOLE_VALUES = 16  # and the same for whole numbers
_SWITCH: list[Value] = [False, True]
_LARGEST_WHOLE = 2**53  # beyond it, floats skip whole numbers
_WIDE = math.log(999)  # of a range's ratio
_MOST_STEPS = 16  # in a range
_MOST_DIMENSIONS = 1000

Limits = Mapping[str, Span]  # by name: the bounds and types that later stages keep


def resolve(
    parameters: Mapping[str, list[Value] | Span],
    problem: Problem,
    earlier: Limits,
    *,
    optimised: bool,
) -> tuple[list[Axis], Limits]:
    """An axis for each parameter that is named. Its own name overrides a pattern that covers it."""
    chosen: dict[str, tuple[str, Parameter]] = {}
    for pattern in parameters:
        with under("search", "parameters", pattern):
            for parameter in matches(pattern, problem):
                if "*" in chosen.get(parameter.name, ("*",))[0]:
                    chosen[parameter.name] = (pattern, parameter)
                elif "*" not in pattern:
                    raise InputError(f"the parameter '{parameter.name}' is repeated")
    axes, limits = [], dict(earlier)
    for pattern, parameter in chosen.values():
        given = parameters[pattern]
        if isinstance(given, Span) and given.when:  # which is for the `Rules`
            given = Span.parse(given.given() | {"when": None})
        if isinstance(given, Span) and parameter.name in earlier:
            given = _within(given, earlier[parameter.name])
        is_bare = isinstance(parameter.value, str | None) and given == Span()
        if "*" in pattern and is_bare and not parameter.choices:
            continue  # a text has no other values until they are listed
        with under("search", "parameters", pattern):
            axis = _axis(parameter, given, optimised)
            axes.append(axis := replace(axis, setting=parameter.setting, guessed=parameter.guessed))
            if axis.setting:
                _check_setting(axis, problem)
        limits[parameter.name] = _limits_of(parameter, given, axis, optimised)
    if not axes:
        raise InputError("list the choices of at least one parameter", ("search", "parameters"))
    return axes, limits


def for_auto(axes: Sequence[Axis], limits: Limits) -> list[Axis]:
    """`auto` finds its own steps, so between two bounds it covers the range, and by ratios if that
    spans orders of magnitude."""
    suited = []
    for axis in axes:
        span = limits[axis.name]
        if not axis.listed and None not in (span.min, span.max):
            is_wide = axis.low * axis.high > 0 and abs(math.log(axis.high / axis.low)) >= _WIDE
            if is_wide and not (span.scale or axis.log):
                axis = replace(axis, log=True, step=math.log(_LARGEST))
            width = axis.position(axis.high) - axis.position(axis.low)
            if axis.guessed or axis.step > width:
                axis = replace(axis, step=min(max(axis.step, width / _MOST_STEPS), width / 4))
        suited.append(axis)
    if (size := sum(len(axis.listed) or 1 for axis in axes)) > _MOST_DIMENSIONS:
        limit = f"auto takes up to {_MOST_DIMENSIONS:,} ranges and listed values in all"
        raise InputError(f"{limit}, and these are {size:,}", ("search", "parameters"))
    return suited


def _within(span: Span, limits: Span) -> Span:
    """A later stage's span, with what it leaves open filled in from an earlier stage."""
    is_other_kind = span != Span() and bool(span.choices) != bool(limits.choices)
    return span if is_other_kind else Span.parse(limits.given() | span.given())


def _limits_of(
    parameter: Parameter, given: list[Value] | Span, axis: Axis, optimised: bool
) -> Span:
    """A game's weight has limits of its own, so the values that a design lists for it set none."""
    are_bounds = optimised or parameter.guessed
    if isinstance(given, Span) and not given.choices and not _is_choice(axis.listed):
        are_bounds |= given.count is None and not given.is_stepped
        keys = {"type", "multiple_of", *(("min", "max", "scale") if are_bounds else ())}
        return Span.parse({key: value for key, value in given.given().items() if key in keys})
    if isinstance(given, Span) or _is_choice(axis.listed):
        return Span(choices=list(axis.listed)) if len(axis.listed) > 1 else Span()
    if not are_bounds or axis.low == axis.high:
        return Span()
    is_whole = bool(axis.listed) and all(type(value) is int for value in axis.listed)
    return Span.parse({"min": axis.low, "max": axis.high, "type": "int" if is_whole else None})


def _is_choice(values: Sequence[Value]) -> bool:
    return not all(type(value) in (int, float) for value in values)


def matches(pattern: str, problem: Problem) -> list[Parameter]:
    try:
        parameters = problem.parameters(pattern)
    except InputError as error:
        # A user's weight may have the name of a setting, and then it is the one that is meant.
        settings = problem.player_settings() if isinstance(problem, HasSettings) else []
        parameters = [each for each in settings if letters_of(each.name) == letters_of(pattern)]
        if not parameters:
            raise InputError(str(error)) from None
    if not parameters:
        raise InputError(f"the evaluator has no parameter that matches {pattern!r}")
    if taken := TAKEN_NAMES.intersection(parameter.name for parameter in parameters):
        raise InputError(
            f"rename the weight '{min(taken)}': the results have a column of that name"
        )
    return parameters


def _check_setting(axis: Axis, problem: Problem) -> None:
    """Refuse now what would otherwise be refused in the middle of a search."""
    for value in axis.listed or axis.at(axis.ends()):
        try:
            candidate_at(problem, {axis: value})
        except InputError as error:
            raise InputError(str(error)) from None


def _axis(parameter: Parameter, given: list[Value] | Span, optimised: bool) -> Axis:
    is_number = not _is_choice([parameter.value])
    if isinstance(given, Span) and given.choices:
        with under("choices"):
            return _listed(parameter, _own(parameter, given.choices, exactly=True), optimised)
    if isinstance(given, Span) and is_number:
        return _spanned(parameter, given, optimised)
    if isinstance(given, Span):
        usual = _SWITCH if isinstance(parameter.value, bool) else parameter.choices
        if given != Span() or not usual:
            example = ", ".join(map(str, usual or [parameter.value, "..."])).lower()
            raise InputError(f"{parameter.name} has no range; list its values, as in [{example}]")
        return _listed(parameter, usual, optimised)
    axis = _listed(parameter, _own(parameter, given, exactly=False), optimised)
    if optimised and axis.low < axis.high:  # to an optimiser, a list of numbers is their range
        return _spanned(parameter, Span(min=axis.low, max=axis.high), optimised)
    return axis


def _listed(parameter: Parameter, given: Sequence[Value], optimised: bool) -> Axis:
    if not parameter.guessed:
        given = [_read(parameter, given, place) for place in range(len(given))]
    values = tuple({(type(value), value): value for value in given}.values())
    if optimised and len(values) == 1:
        raise InputError("an optimiser needs a range; to fix a weight, set it in problem.weights")
    axis = Axis(parameter.name, parameter.value, count=len(values), listed=values)
    if not _is_choice(values):
        ends = list(map(as_integer if parameter.whole else as_number, values))
        axis = replace(axis, low=min(ends), high=max(ends))
    elif all(isinstance(value, bool) for value in values) and parameter.value in (0, 1):
        axis = replace(axis, baseline=bool(parameter.value))
    return axis


def _own(parameter: Parameter, given: Sequence[Value], *, exactly: bool) -> Sequence[Value]:
    """The values of a user's parameter: as they were listed, unless all are of the baseline's kind.

    Then 2 and 2.0 are one candidate, and so are yes and true. `choices` are taken `exactly`, but
    for numbers that are all whole or all real.
    """
    baseline = parameter.value
    if not parameter.guessed or isinstance(baseline, str | None):
        return given
    if not exactly and (isinstance(baseline, bool) or _is_choice(given)) and _are_switches(given):
        return [as_boolean(value) for value in given]
    if isinstance(baseline, bool) or (exactly and {*map(type, given)} not in ({int}, {float})):
        return given
    with suppress(InputError):
        numbers = zip(given, map(as_number, given), strict=True)
        # A whole number that a float cannot hold stays as it is.
        return [
            own if type(own) is int and own != real else like(baseline, real)
            for own, real in numbers
        ]
    return given


def _read(parameter: Parameter, given: Sequence[Value], place: int) -> Value:
    """One of a list's values, as the kind of value that a game's parameter takes."""
    value, key = given[place], (place,)
    if isinstance(parameter.value, str):
        with under(place):
            return as_text(value)
    # To a weight that is a number, a switch is 0 or 1.
    if isinstance(parameter.value, bool) or (_is_choice(given) and _are_switches(given)):
        return as_boolean(like(0, value), key)
    number = as_integer(value, key) if parameter.whole else as_number(value, key)
    _check_limits(parameter, number, key)
    return number


def _are_switches(values: Sequence[Value]) -> bool:
    try:
        return len({as_boolean(value) for value in values}) == len(values)
    except InputError:
        return False


def _spanned(parameter: Parameter, span: Span, optimised: bool) -> Axis:
    whole = parameter.whole if span.type is None else span.type == "int"
    if parameter.setting and parameter.whole and not whole:
        raise InputError(f"{parameter.name} is a whole number", ("type",))
    given = {key: end for key, end in (("min", span.min), ("max", span.max)) if end is not None}
    for key, end in given.items():
        if whole and abs(end) > _LARGEST_WHOLE:
            raise InputError(
                "a range of whole numbers ends at 2^53; list larger ones as choices", (key,)
            )
        _check_limits(parameter, as_integer(end, (key,)) if whole else end, (key,))
    low = given.get("min", max(parameter.low, -_LARGEST))
    high = given.get("max", min(parameter.high, _LARGEST))
    if low >= high:
        raise InputError(f"this leaves {parameter.name} no room: {_limits(parameter)}")
    if multiple := span.multiple_of or 0:
        low, high = multiples_within(low, high, multiple)
        given = {key: end for key, end in (("min", low), ("max", high)) if key in given}
    start = min(max(as_number(parameter.value), low), high)

    has_ratios = start != 0 and all(end * start > 0 for end in given.values())
    if span.scale == "log" and not has_ratios:
        raise InputError(
            f"a log scale needs a min and a max of one sign, and not 0 "
            f"({parameter.name} is {parameter.value:g})",
            ("scale",),
        )
    # A design's own range is spaced evenly unless it says otherwise: 0.3 to 0.6 is 0.3, 0.4, ...
    by_default = parameter.log and has_ratios and not whole and (optimised or len(given) < 2)
    if log := (span.scale == "log" if span.scale else by_default):
        tiny = multiple or int(whole) or min(1 / _LARGEST, abs(start))
        low, high = (max(low, tiny), high) if start > 0 else (low, min(high, -tiny))
    axis = Axis(parameter.name, parameter.value, low, high, log=log, whole=whole, multiple=multiple)

    def as_positions(change: float) -> float:
        return math.log1p(change / abs(start)) if log else change

    step = as_positions(span.step or parameter.step)
    if len(given) == 2 and span.step is None:
        quarter = (axis.position(high) - axis.position(low)) / 4
        # The problem's step is that of a tuned weight, and says nothing of one that starts afresh.
        is_tuned = start == parameter.value != 0 and not parameter.guessed
        step = min(step, quarter) if is_tuned else quarter
    step = max(step, as_positions(axis.grain))
    axis = replace(axis, step=step, count=span.count or DEFAULT_COUNT)
    if optimised:
        return axis
    if span.is_stepped:
        return _stepped(axis)
    below, above = axis.at(axis.position(start) + _DEFAULT_REACH * step * np.array([-1, 1]))
    axis = replace(axis, low=given.get("min", below), high=given.get("max", above))
    if axis.grain and not span.count:
        count = round((axis.high - axis.low) / axis.grain) + 1
        if count <= (_MOST_MULTIPLES if multiple else _MOST_WHOLE_VALUES):
            return replace(axis, count=count)
    return axis


def multiples_within(low: float, high: float, multiple: float) -> tuple[float, float]:
    """The first and the last multiple in a range."""
    reach = multiple * (0.5 - 1e-9)
    first, last = (nearest_multiple(end, multiple) for end in (low + reach, high - reach))
    if first >= last:
        raise InputError("the range has fewer than two multiples of this", ("multiple_of",))
    return first, last


def _stepped(axis: Axis) -> Axis:
    """The values from `low` upwards, a step apart."""
    low, high = axis.position(axis.low), axis.position(axis.high)
    steps = (high - low) / axis.step + 1e-9  # 0.3 / 0.1 is just under 3
    if not 1 <= steps < MOST_CANDIDATES:
        fault = "leaves only one value" if steps < 1 else f"makes over {MOST_CANDIDATES:,} values"
        raise InputError(f"this step {fault}", ("step",))
    spaced = dict.fromkeys(axis.at(low + axis.step * np.arange(int(steps) + 1)))
    values = tuple(like(axis.baseline, value) for value in spaced)
    return replace(axis, count=len(values), listed=values)


def _check_limits(parameter: Parameter, value: float, key: KeyPath) -> None:
    if not parameter.low <= value <= parameter.high:
        raise InputError(f"{value:g} is out of range: {_limits(parameter)}", key)


def _limits(parameter: Parameter) -> str:
    return f"{parameter.name} may be from {parameter.low:g} to {parameter.high:g}"
