"""The sections of a config that tunes a function or a command."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, WithJsonSchema, model_validator

from experiments.core.problem import LARGEST_SCORE, MEAN, SCORE
from experiments.core.sections import (
    Duration,
    Function,
    Integer,
    Measure,
    Paths,
    Text,
    Weights,
    as_text,
    as_value,
    choice,
    read_by,
)
from tetrisai.errors import InputError, spelling_of
from tetrisai.inputs.tree import MOST_LEVELS, Unquoted

CPU_SECONDS = "cpu_seconds"
NO_SCORE = f"where a number between -{LARGEST_SCORE:g} and {LARGEST_SCORE:g} was expected"

_IS_PLAIN = re.compile(r"-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?|true|false")

Words = Annotated[
    str | list[str],
    read_by(
        lambda given: [*map(str, given)] if isinstance(given, list | tuple) else as_text(given)
    ),
    WithJsonSchema({"type": ["string", "array"]}),
]
Variables = Annotated[Paths, read_by(lambda given: _check_names(given))]
Codes = Annotated[list[Integer], read_by(lambda given: _listed(given)), Field(min_length=1)]
Values = Annotated[
    list[Any],
    read_by(lambda given: _as_data(_listed(given))),
    Field(min_length=1),
    WithJsonSchema({"type": ["array", "string"]}),
]


class Scored(Weights):
    """What scores weights, whoever runs it."""

    better: Annotated[str, choice("higher", "lower")] = "higher"
    """Which scores are the good ones. For cpu_seconds it is lower."""
    instances: Values | None = None
    """Files, patterns such as train/*.cnf, or any values. Each call is given one."""
    test_instances: Values | None = None
    """Others, which only the confirmation plays."""
    retries: Integer | None = Field(None, ge=0)
    """Further tries of a call that fails. By default 2."""
    folder: Text = "."
    """Where it runs, and where its paths start. By default, the config's folder."""

    @model_validator(mode="after")
    def _check_instances(self) -> Self:
        if self.test_instances and not self.instances:
            raise InputError("the search needs `instances` of its own", ("test_instances",))
        return self


class OwnSettings(Scored):
    """A function or a command that scores weights, and the baseline's weights."""

    function: Function | None = None
    """file.py:name of a function that takes the weights and a seed, and returns its scores."""
    command: Words | None = None
    """A program, with {seed}, {instance}, {weights_file} or {a weight's name}."""
    score: Annotated[str, read_by(lambda given: _as_source(given))] | None = None
    """A pattern, as in "conflicts: {}", or cpu_seconds. By default, the last number it prints."""
    exit_codes: Codes | None = None
    """Those of the command that are no failure. By default 0."""
    files: Paths = Field(default_factory=list)
    """The files and folders that it reads. They travel to workers, and must not change."""
    timeout: Duration = 3600.0
    """How long one call may take: 90s, 10m."""
    env: Variables | None = None
    """Environment variables that it needs, by name. They reach workers, and are never stored."""

    @model_validator(mode="before")
    @classmethod
    def _prefer_less_time(cls, data: object) -> object:
        if isinstance(data, Mapping) and spelling_of(str(data.get("score"))) == CPU_SECONDS:
            return {"better": "lower", **data}
        return data

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if (self.function is None) == (self.command is None):
            raise InputError("give either a function or a command")
        if self.function and (keys := self.model_fields_set & {"score", "exit_codes"}):
            raise InputError("only a command has this; a function returns its score", (min(keys),))
        if self.score == CPU_SECONDS and self.better != "lower":
            raise InputError(f"with {CPU_SECONDS}, lower is better", ("better",))
        return self


class MatchSettings(OwnSettings):
    """A referee that plays one game between two sets of weights, and the baseline's weights."""

    function: Function | None = None
    """file.py:name of a function of (first, second, seed), which returns the first's points."""
    command: Words | None = None
    """A program, with {seed}, and {first_file} and {second_file}, or {first.NAME} and so on."""
    opponent: Weights | None = None
    """Whom the scores are against, as changes to the baseline. By default the baseline."""

    @model_validator(mode="after")
    def _check_match(self) -> Self:
        if self.instances:
            raise InputError("a match has none: let the seed choose an opening", ("instances",))
        if self.better != "higher":
            key = "score" if self.score == CPU_SECONDS else "better"
            raise InputError("a match is scored by the first side's points", (key,))
        return self


class OwnMeasure(Measure):
    """How candidates are scored."""

    metric: Text = SCORE
    """The name of the score to tune, if a call gives several."""
    estimator: Annotated[str, choice("auto", MEAN)] = "auto"
    """How the score is estimated. Calls are simply averaged."""
    budget: Integer = Field(100, alias="games", ge=1)
    """The most calls for one candidate."""
    block_size: Integer | None = Field(None, alias="block_games", ge=1)
    """The calls in one block of work. By default one, unless a candidate has over 1,000."""
    confirm_budget: Integer | None = Field(None, alias="confirm_games", ge=1)
    """The most calls that the leader and the baseline each get on fresh seeds."""


def _as_source(given: object) -> str:
    if spelling_of(text := as_text(given)) == CPU_SECONDS:
        return CPU_SECONDS
    if text.count("{}") != 1:
        example = 'such as "conflicts: {}", with one {} where the number stands'
        raise InputError(f"expected {CPU_SECONDS}, or a text in quotes {example}")
    return text


def _listed(given: Any) -> list[Any]:
    is_one = isinstance(given, str | Mapping) or not hasattr(given, "__iter__")
    return [given] if is_one else list(given)


def _as_data(given: Any, level: int = 0) -> Any:
    """JSON data, but an instance may be a `Path`. A name such as 007 or 1.10 stays as typed."""
    if level > MOST_LEVELS:
        raise InputError(f"this is nested more than {MOST_LEVELS} levels deep")
    if isinstance(given, Mapping):
        return {str(key): _as_data(value, level + 1) for key, value in given.items()}
    if isinstance(given, list | tuple) or np.ndim(given):
        return [_as_data(value, level + 1) for value in given]
    if isinstance(given, Unquoted) and level == 1 and not _IS_PLAIN.fullmatch(given):
        return str(given)
    return given if isinstance(given, Path) and level == 1 else as_value(given)


def _check_names(given: object) -> object:
    """The message quotes nothing, since what is not a name may be a secret."""
    names = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str) and name.isidentifier() for name in names):
        raise InputError("expected names alone, as in [API_KEY]; set the values before you start")
    return given


def values_of(names: list[str] | None) -> dict[str, str]:
    """Of the variables that `env` names."""
    for name in names or ():
        if name not in os.environ:
            raise InputError(f"the variable {name} is not set", ("env",))
    return {name: os.environ[name] for name in names or ()}
