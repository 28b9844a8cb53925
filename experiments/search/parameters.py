"""The config's `parameters`: for each name, the values or the range to search."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from experiments.core.problem import Value
from experiments.core.sections import (
    Bounds,
    Integer,
    Number,
    Section,
    as_mapping,
    as_text,
    as_value,
    choice,
    read_by,
)
from tetrisai.errors import InputError, spelling_of, under

MOST_CANDIDATES = 100_000
DEFAULT_COUNT = 5

Condition = list[Value] | Bounds

_RANGE, _BY_RATIOS = "{min: 0, max: 1}", "{min: 0.001, max: 1, scale: log}"
_WHOLE, _CHOICES = "{min: 1, max: 9, type: int}", "{choices: [a, b, c]}"
# What Optuna, Ray Tune and wandb have as keys or as types, and what we write.
_ELSEWHERE = {
    **dict.fromkeys(["low", "high", "lower", "upper", "bounds", "range", "uniform"], _RANGE),
    **dict.fromkeys(["log", "loguniform", "log_uniform", "log_uniform_values"], _BY_RATIOS),
    **dict.fromkeys(["integer", "randint", "int_uniform"], _WHOLE),
    **dict.fromkeys(["values", "categories", "categorical", "choice", "grid_search"], _CHOICES),
    **dict.fromkeys(["q", "quniform", "q_uniform"], "{min: 0, max: 1, multiple_of: 0.05}"),
    "distribution": f"{_BY_RATIOS}, with `type: int` for whole numbers, or {_CHOICES}",
    "value": "it among the baseline's weights, and leave it out of the parameters",
}


class Span(Section):
    """The range of a parameter. What is left out follows from the baseline's value."""

    min: Number | None = None
    """The lowest value."""
    max: Number | None = None
    """The highest value."""
    count: Integer | None = Field(default=None, ge=2, le=MOST_CANDIDATES)
    """How many evenly spaced values to try; 5 by default. An optimiser needs none."""
    scale: Annotated[str, choice("linear", "log")] | None = None
    """Whether values are spaced by differences or by ratios."""
    step: Number | None = Field(default=None, gt=0)
    """A change that matters: the spacing from min to max, or an optimiser's first steps."""
    type: Annotated[str, choice("float", "int")] | None = None
    """`int` for whole numbers only."""
    choices: Annotated[list[Value], read_by(lambda given: _read_list(given))] | None = None
    """In place of a range: the only values, in no order."""
    multiple_of: Number | None = Field(default=None, gt=0)
    """Only multiples of this are tried."""
    when: Annotated[dict[str, Condition], read_by(lambda given: _read_when(given))] | None = None
    """The values that others must have for this one to count: {restarts: [luby, geometric]}."""

    @model_validator(mode="before")
    @classmethod
    def _translate(cls, data: object) -> object:
        for key, value in data.items() if isinstance(data, Mapping) else ():
            names = [str(value), key] if key in ("type", "distribution") else [str(key)]
            if ours := next(filter(None, (_ELSEWHERE.get(spelling_of(n)) for n in names)), None):
                raise InputError(f"that is another tuner's spelling; here, write {ours}", (key,))
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.choices and (others := self.model_fields_set - {"choices", "when"}):
            raise InputError("choices are no range, so they take no other key", (min(others),))
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise InputError(f"min ({self.min:g}) must be less than max ({self.max:g})", ("min",))
        if self.type == "int" and self.multiple_of and self.multiple_of % 1:
            raise InputError("expected a whole number, as the type is int", ("multiple_of",))
        return self

    @property
    def is_stepped(self) -> bool:
        """Whether `step` spaces a design's values."""
        return None not in (self.min, self.max, self.step) and self.count is None


def _read_list(data: Any) -> list[Value]:
    """What a value means may depend on its parameter, which is not known yet."""
    given = [data] if isinstance(data, str) or not hasattr(data, "__iter__") else list(data)
    if not given:
        raise InputError("expected at least one value")
    values: list[Value] = []
    for position, value in enumerate(given):
        with under(position):
            values.append(as_value(value))
    return values


def _read_when(data: object) -> dict[str, Condition]:
    conditions = {}
    for name, given in as_mapping(data).items():
        with under(name):
            is_range = isinstance(given, Mapping)
            conditions[name] = Bounds.parse(given) if is_range else _read_list(given)
    return conditions


def _read_parameters(data: object) -> dict[str, list[Value] | Span]:
    if isinstance(data, str) and ":" not in data:
        data = [data]
    if isinstance(data, list | tuple):
        data = dict.fromkeys(as_text(name) for name in data)
    if not (entries := as_mapping(data)):
        raise InputError("name at least one parameter")
    parameters = {}
    for name, given in entries.items():
        with under(name):
            spanned = given is None or isinstance(given, Mapping | Span)
            parameters[name] = Span.parse(given) if spanned else _read_list(given)
    return parameters


Parameters = Annotated[
    dict[str, list[Value] | Span],
    BeforeValidator(
        _read_parameters,
        json_schema_input_type=dict[str, list[Value] | Span | Value | None] | list[str] | str,
    ),
]
