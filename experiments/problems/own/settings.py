"""The sections of a config that tunes a function or a command."""

import os
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, WithJsonSchema, model_validator

from experiments.core.sections import (
    Duration,
    Integer,
    Measure,
    Paths,
    Text,
    Weights,
    as_text,
    choice,
    read_by,
)
from tetrisai.errors import InputError
from tetrisai.usercode.survey import name_of_function

MEAN, SCORE = "mean", "score"
LARGEST_SCORE = 1e100  # so that the squares of sums of scores are finite
NO_SCORE = f"where a number between -{LARGEST_SCORE:g} and {LARGEST_SCORE:g} was expected"

Function = Annotated[
    str | Callable[..., Any],
    read_by(lambda given: given if callable(given) else as_text(given)),
    PlainSerializer(lambda given: name_of_function(given) if callable(given) else given),
    WithJsonSchema({"type": "string", "examples": ["sim.py:simulate"]}),
]
Words = Annotated[
    str | list[str],
    read_by(
        lambda given: [*map(str, given)] if isinstance(given, list | tuple) else as_text(given)
    ),
    WithJsonSchema({"type": ["string", "array"]}),
]
Variables = Annotated[Paths, read_by(lambda given: _check_names(given))]


class OwnSettings(Weights):
    """A function or a command that scores weights, and the baseline's weights."""

    function: Function | None = None
    """file.py:name of a function that takes the weights and a seed, and returns its scores."""
    command: Words | None = None
    """A program, with {seed}, {weights_file} or {a weight's name}. Its last number is the score."""
    better: Annotated[str, choice("higher", "lower")] = "higher"
    """Which scores are the good ones."""
    files: Paths = Field(default_factory=list)
    """The files and folders that it reads. They travel to workers, and must not change."""
    timeout: Duration = 3600.0
    """How long one call may take: 90s, 10m."""
    retries: Integer | None = Field(None, ge=0)
    """Further tries of a call that fails. By default 2."""
    env: Variables | None = None
    """Environment variables that it needs, by name. They reach workers, and are never stored."""
    folder: Text = "."
    """Where it runs, and where its paths start. By default, the config's folder."""

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if (self.function is None) == (self.command is None):
            raise InputError("give either a function or a command")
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
