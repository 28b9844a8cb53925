"""The parts that a config's sections are declared with.

A field's docstring is its description in the JSON Schema, which editors show.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, core_schema

from tetrisai import errors
from tetrisai.errors import DASHES, InputError, KeyPath, match_name, spelling_of
from tetrisai.inputs import as_boolean, as_duration, as_integer, as_number, describe
from tetrisai.inputs.tree import Unquoted
from tetrisai.usercode.survey import name_of_function

Value = float | int | bool | str | None  # of a parameter
NORMALIZED, LOGISTIC = "normalized", "logistic"  # the kinds of Elo

_SPRT_BUDGETS = 100  # usual ones, which an SPRT may take unless the config limits it
_LARGEST_BOUND = 200  # Elo: a little further, pairs cannot have that normalised Elo
_EXPECTED = {
    "dict_type": "a mapping of 'key: value' entries",
    "list_type": "a list, such as [1, 2, 3]",
    "tuple_type": "a list, such as [1, 2, 3]",
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:,}",
    "less_than": "less than {lt:g}",
    "less_than_equal": "at most {le:,}",
    "multiple_of": "an even number, since each opening is played from both sides",
    "too_short": "at least {min_length:,} entries",
    "too_long": "at most {max_length:,} entries",
}


def read_by(read: Callable[[Any], Any]) -> BeforeValidator:
    """Marks a field as read by a function that raises `InputError`."""
    return BeforeValidator(lambda value: read(value))  # pydantic would fill a second parameter


def as_text(value: object) -> str:
    """A name or a path. From Python it may also be a number or a `Path`."""
    if value is None or isinstance(value, Mapping | list | tuple) or callable(value):
        raise InputError(f"expected a text, not {describe(value)}")
    return str(value).strip()


def as_value(given: object) -> Value:
    """A value of a user's own parameter, as it was given.

    Only a word without quotes in a file is read for what it looks like: true, 2, 2.0 or flat.
    """
    value = given.item() if isinstance(given, np.generic) else given
    if isinstance(value, Unquoted):
        return _read_word(str(value))
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"expected a finite number, not {value}")
    if value is None or (
        isinstance(value, bool | int | float | str) and type(value).__module__ == "builtins"
    ):
        return value
    kinds = "a number, true, false, a text or nothing"
    raise InputError(f"expected {kinds}, not {describe(value)}; give other things a name")


def _read_word(word: str) -> Value:
    if word.casefold() in ("true", "false"):
        return word.casefold() == "true"
    if re.fullmatch(r"[-+]?\d+,\d+", word):
        as_number(word)  # which explains the comma
    with suppress(InputError):
        number = as_number(word)
        return number if re.search("[.eE]", word) else int(word.translate(DASHES))
    return word


def _as_texts(data: object) -> list[str]:
    return [as_text(each) for each in (data if isinstance(data, list | tuple) else [data])]


def _as_share(value: object) -> float:
    if isinstance(value, str) and value.rstrip().endswith("%"):
        return as_number(value.rstrip().removesuffix("%")) / 100
    return as_number(value)


Number = Annotated[float, read_by(as_number)]
Integer = Annotated[int, read_by(as_integer)]
Boolean = Annotated[bool, read_by(as_boolean)]
Text = Annotated[str, read_by(as_text)]
OwnValue = Annotated[Value, read_by(as_value)]
Share = Annotated[float, Field(gt=0, lt=1), read_by(_as_share)]  # 0.05 or 5%
Paths = Annotated[list[str], read_by(_as_texts), WithJsonSchema({"type": ["array", "string"]})]
Duration = Annotated[float, read_by(as_duration), WithJsonSchema({"type": ["string", "number"]})]
Function = Annotated[
    str | Callable[..., Any],
    read_by(lambda given: given if callable(given) else as_text(given)),
    PlainSerializer(lambda given: name_of_function(given) if callable(given) else given),
    WithJsonSchema({"type": "string", "examples": ["mine.py:function"]}),
]


def choice(*names: str) -> GetPydanticSchema:
    """Marks a field as one of `names`, in any spelling: `Annotated[str, choice("a", "b")]`."""

    def match(value: object, info: ValidationInfo) -> str:
        return match_name(as_text(value), names, (info.field_name or "name").replace("_", " "))

    schema = core_schema.with_info_before_validator_function(
        match, core_schema.literal_schema([*names])
    )
    return GetPydanticSchema(lambda source, handler: schema)


def match_keys(data: object, names: Iterable[str]) -> dict[str, Any]:
    """The entries of a mapping under their proper `names`. An empty value counts as left out."""
    return errors.match_keys(as_mapping(data), tuple(names))


def as_mapping(data: object, key: KeyPath = ()) -> Mapping[str, Any]:
    if data is None:
        return {}
    if not isinstance(data, Mapping):
        hint = "; put a space after the colon" if isinstance(data, str) and ":" in data else ""
        raise InputError(f"expected {_EXPECTED['dict_type']}, not {describe(data)}{hint}", key)
    return {str(name): value for name, value in data.items()}


def entry(data: object, name: str) -> Any:
    """The value under `name` in any spelling, for a key that decides which section is meant."""
    entries = data.items() if isinstance(data, Mapping) else ()
    return next((value for key, value in entries if spelling_of(str(key)) == name), None)


class Section(BaseModel):
    """A mapping with known keys. A validator reports a fault by raising `InputError`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,  # a run pays only for the sections that it uses
        use_attribute_docstrings=True,
    )

    @classmethod
    def parse(cls, data: object, key: KeyPath = ()) -> Self:
        """The section that `data` describes. The key of an `InputError` starts with `key`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise _input_error(error.errors()[0], key) from None

    @classmethod
    def key_names(cls) -> list[str]:
        return [cls.key_of(name) for name in cls.model_fields]

    @classmethod
    def key_of(cls, field: str) -> str:
        """What a config calls a field."""
        return cls.model_fields[field].alias or field

    def given(self) -> dict[str, Any]:
        """The keys that were given, as JSON data."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    def left_open(self, resolved: Mapping[str, Any] = {}) -> dict[str, Any]:
        """The keys that were not given, with their defaults, or what those were `resolved` to."""
        given, values = self.given(), {**self.plain(), **resolved}
        return {key: value for key, value in values.items() if key not in given}

    def plain(self) -> dict[str, Any]:
        """JSON data, defaults included, that `parse` reads back as this section."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: object) -> object:
        if isinstance(data, cls):
            return data
        return match_keys(data, cls.key_names())


class Bounds(Section):
    """The limits on a score or a value."""

    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min is None and self.max is None:
            raise InputError("give a min or a max, as in {min: 1000}")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise InputError("min must be less than max")
        return self


class SprtSettings(Section):
    """A sequential test of the leader against the baseline."""

    bounds: list[Annotated[Number, Field(ge=-_LARGEST_BOUND, le=_LARGEST_BOUND)]]
    """The Elo under H0 and under H1, such as [0, 5]."""
    model: Annotated[str, choice(NORMALIZED, "normalised", LOGISTIC)] = NORMALIZED
    """The kind of that Elo."""
    alpha: Share = 0.05
    """The chance of accepting H1 where H0 holds."""
    beta: Share = 0.05
    """The chance of accepting H0 where H1 holds."""

    @property
    def limits(self) -> tuple[float, float]:
        """Wald's, of the log-likelihood ratio."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if len(self.bounds) != 2 or self.bounds[0] >= self.bounds[1]:
            raise InputError("expected two bounds, the lower first, as in [0, 5]", ("bounds",))
        if self.alpha + self.beta >= 1:
            raise InputError("alpha and beta must add up to less than 1")
        return self


class Measure(Section):
    """How candidates are scored. A game narrows the choices, and may rename the unit of work."""

    metric: Text | None = None
    """The score that ranks the candidates."""
    require: dict[str, Bounds] | None = None
    """Limits on other scores, which a winner must be shown to meet: {points: {min: 1000}}."""
    estimator: Text = "auto"
    """How the score is estimated."""
    budget: Integer = Field(4_000_000, alias="pieces", ge=1)
    """The most pieces that one candidate plays, rounded up to whole blocks."""
    block_size: Integer | None = Field(None, alias="block_pieces", ge=1)
    """The pieces in one block of work. By default, at most a few seconds of play."""
    confirm_budget: Integer | None = Field(None, alias="confirm_pieces", ge=1)
    """The most pieces that the leader and the baseline each play on fresh seeds."""
    precision: Share | None = None
    """Stop a candidate once its 95% interval is within this share of its score: 0.05 or 5%."""
    racing: Boolean = True
    """Whether candidates that are shown to be worse stop early."""


class GamesMeasure(Measure):
    """How candidates are scored."""

    budget: Integer = Field(1000, alias="games", ge=1)
    """The most games that one candidate plays, rounded up to whole blocks."""
    block_size: Integer | None = Field(None, alias="block_games", ge=1)
    """The games in one block of work."""
    confirm_budget: Integer | None = Field(None, alias="confirm_games", ge=1)
    """The most games that the leader and the baseline each play on fresh seeds."""


class PairsMeasure(Measure):
    """How candidates are scored in a game that has two sides."""

    sprt: SprtSettings | None = None
    """Confirm by an SPRT: its bounds in normalised Elo, as in [0, 5], or a mapping."""

    @field_validator(
        "sprt", mode="before", json_schema_input_type=SprtSettings | list[float] | None
    )
    @classmethod
    def _read_bounds(cls, given: object) -> object:
        return given if given is None or isinstance(given, Mapping) else {"bounds": given}

    @model_validator(mode="before")
    @classmethod
    def _let_sprt_end(cls, data: object) -> object:
        """The usual budget would leave nearly every test open."""
        given = match_keys(data, cls.key_names()) if isinstance(data, Mapping) else {}
        if "sprt" not in given or given.keys() & {*map(cls.key_of, ("budget", "confirm_budget"))}:
            return data
        most = _SPRT_BUDGETS * cls.model_fields["budget"].default
        return given | {cls.key_of("confirm_budget"): most}


class MatchMeasure(GamesMeasure, PairsMeasure):
    """How candidates are scored."""

    metric: Annotated[str, choice("points")] = "points"
    """The share of points: 1 for a win and a half for a draw."""
    estimator: Annotated[str, choice("auto", "count")] = "auto"
    """How the score is estimated. Games are simply counted."""
    block_size: Integer | None = Field(None, alias="block_games", ge=2, multiple_of=2)
    """The games in one block of work: an even number, since games come in pairs."""


class Weights(Section):
    """How a candidate differs from the baseline."""

    weights: Annotated[dict[str, OwnValue], read_by(as_mapping)] = Field(default_factory=dict)
    """The parameters and their values: numbers, switches (true, false), texts or null."""


def _input_error(details: ErrorDetails, prefix: KeyPath) -> InputError:
    key = (*prefix, *(part for part in details["loc"] if part != "[key]"))
    context = details.get("ctx", {})
    if isinstance(cause := context.get("error"), ValueError):
        return InputError(str(cause), (*key, *getattr(cause, "key", ())))
    if details["type"] == "missing":
        return InputError("this key is required", key)
    if expected := _EXPECTED.get(details["type"]):
        given = describe(details["input"])
        return InputError(f"expected {expected.format(**context)}, not {given}", key)
    return InputError(details["msg"], key)
