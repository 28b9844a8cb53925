"""The config's `search` section, which has one model for each method."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from experiments.core.sections import (
    Duration,
    Function,
    Integer,
    Number,
    OwnValue,
    Section,
    Share,
    as_mapping,
    as_value,
    entry,
    read_by,
)
from experiments.search.parameters import MOST_CANDIDATES, Parameters, Span
from tetrisai.errors import InputError, KeyPath, match_name, spelling_of, under

MOST_FITS, MOST_STARTS = 1_000, 1_000


def _read_named(data: object) -> dict[str, dict[str, Any]]:
    named: dict[str, dict[str, Any]] = {}
    for given, settings in as_mapping(data).items():
        if not (name := given.strip()) or name in named:
            raise InputError("each entry needs a name of its own", (given,))
        named[name] = dict(as_mapping(settings, (given,)))
        # Their types must outlast the resolved config, which cannot tell what was in quotes.
        if isinstance(weights := named[name].get("weights"), Mapping):
            with under(given, "weights"):
                named[name]["weights"] = {key: _typed(each, key) for key, each in weights.items()}
    return named


def _typed(value: object, key: str) -> object:
    with under(key):
        return as_value(value) if isinstance(value, str) else value


Named = Annotated[
    dict[str, dict[str, Any]],
    BeforeValidator(_read_named, json_schema_input_type=dict[str, dict[str, Any] | None]),
]


class Search(Section):
    """How candidates are made. Leave it out to measure the baseline alone."""

    method: str  # its name in `SEARCHES`
    then: Annotated[dict[str, Any], read_by(as_mapping)] | None = None
    """A further search, from this one's leader. It may have a `measure` of its own."""


class ParameterSearch(Search):
    parameters: Parameters
    """Names or patterns, each with a list of values, or a range, or nothing for a default range."""
    start: list[dict[str, OwnValue]] | None = Field(None, max_length=MOST_STARTS)
    """Further weights to try first. A run's folder stands for its best weights."""
    allowed: Function | None = None
    """file.py:name of a function of the weights, which is false for what must never be played."""

    def left_open(self, resolved: Mapping[str, Any] = {}) -> dict[str, Any]:
        spans = {name: span for name, span in self.parameters.items() if isinstance(span, Span)}
        counts = {name: {"count": None} for name, span in spans.items() if span.is_stepped}
        return super().left_open(resolved) | {"parameters": counts}


class OneAtATime(ParameterSearch):
    """Each value of each parameter, with the others at the baseline's."""


class Grid(ParameterSearch):
    """Every combination of the parameters' values."""


class Sobol(ParameterSearch):
    """Points that fill the parameters' ranges evenly."""

    population: Integer = Field(32, ge=1, le=MOST_CANDIDATES)
    """The number of points. A power of two fills the ranges best."""


class Coordinate(ParameterSearch):
    """Settle one parameter, keep its best value, and go on to the next."""

    passes: Integer = Field(1, ge=1, le=100)
    """How many times to go through the parameters."""


Design = OneAtATime | Grid | Sobol | Coordinate


class Listed(Search):
    """Candidates that are given by name."""

    candidates: Named = Field(min_length=1, max_length=MOST_CANDIDATES)
    """For each name, what differs from the baseline."""


class Learn(Search):
    """Fit an evaluator's tables. Each fit is a candidate."""

    fits: Integer = Field(2, ge=1, le=MOST_FITS)
    """How many fits to make of each variant, each from its own seed."""
    settings: Annotated[dict[str, Any], read_by(as_mapping)] = Field({})
    """The settings of every fit."""
    variants: Named = Field({})
    """For each name, the settings that differ from `settings`."""


class OpenSearch(ParameterSearch):
    """A search that may try any value within its parameters' bounds."""

    parameters: Parameters = Field({"*": Span()})
    """Names or patterns, each with optional bounds. By default, all of the evaluator's weights."""


class Auto(OpenSearch):
    """Tunes by a critic or a search, for as long as it is given."""

    budget: Integer | None = Field(None, ge=1)
    """The pieces, games or calls of the search. Raise it to go on."""
    duration: Duration | None = None
    """The time of the search and the confirmation, such as 2m. With neither key, 4m at most."""
    population: Integer = Field(8, ge=4, le=MOST_CANDIDATES)
    """The fewest samples in a generation. Raise it to fill many workers with slow calls."""
    confirm_share: Number = Field(1.0, gt=0, le=1000)
    """The most that the confirmation adds, as a share of the budget."""

    def left_open(self, resolved: Mapping[str, Any] = {}) -> dict[str, Any]:
        """Either limit takes the place of the other."""
        keys = super().left_open(resolved)
        replaced = ("budget", "duration") if self.budget or self.duration else ()
        return {key: value for key, value in keys.items() if key not in replaced}


class ByCritic(Auto):
    """`auto`, which must begin with a critic, however small the budget."""


class BySearch(Auto):
    """`auto` without a critic."""


class Optimisation(OpenSearch):
    population: Integer = Field(24, ge=4, le=MOST_CANDIDATES)
    """The candidates in each generation."""
    generations: Integer = Field(20, ge=1, le=MOST_CANDIDATES)
    """The number of generations. Raise it to extend a finished run."""
    step: Number = Field(1.0, gt=0, le=1000)
    """A factor on every parameter's step."""
    averaging: Number = Field(0.0, ge=0, le=1)
    """The share of the generations, from the last backwards, whose means are averaged."""


class CmaEs(Optimisation):
    """The covariance matrix adaptation evolution strategy."""


class CrossEntropy(Optimisation):
    """The noisy cross-entropy method."""

    population: Integer = Field(100, ge=4, le=MOST_CANDIDATES)
    """The candidates in each generation."""
    elite: Share = 0.1
    """The share of a generation that the next one is drawn around."""
    noise: Number = Field(0.2, ge=0, le=1000)
    """The standard deviation added to the elite's, in first steps."""


class Mirrored(Optimisation):
    """An evolution strategy that scores opposite steps in pairs, and does not shrink its steps."""

    population: Integer = Field(48, ge=4, le=MOST_CANDIDATES)
    """The candidates in each generation: two for each pair."""
    rate: Number = Field(1.5, gt=0, le=1000)
    """How far the mean moves along the estimated slope."""
    shaping: Number = Field(20.0, ge=0, le=1e6)
    """How much steps shrink in the directions that change decisions most; 0 for not at all."""
    renewal: Integer = Field(20, ge=1)
    """The generations after which the shape of the steps is measured again."""
    averaging: Number = Field(0.25, ge=0, le=1)
    """The share of the generations, from the last backwards, whose means are averaged."""

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if self.population % 2:
            raise InputError("mirrored pairs need an even population", ("population",))
        return self


SEARCHES: Mapping[str, type[Search]] = {
    "auto": Auto,
    "critic": ByCritic,
    "black_box": BySearch,
    "one_at_a_time": OneAtATime,
    "grid": Grid,
    "list": Listed,
    "sobol": Sobol,
    "coordinate": Coordinate,
    "cma_es": CmaEs,
    "cross_entropy": CrossEntropy,
    "mirrored": Mirrored,
    "learn": Learn,
}


_IMPLIED_BY = {"candidates": "list", "budget": "auto", "duration": "auto"}


def parse_search(data: object, key: KeyPath = ("search",)) -> Search | None:
    """The search that a config's section describes; None if it is empty or left out."""
    if not as_mapping(data, key):
        return None
    implied = (method for key, method in _IMPLIED_BY.items() if entry(data, key))
    method = entry(data, "method") or next(implied, "one_at_a_time")
    method = match_name(method, SEARCHES, "method", (*key, "method"))
    others = {
        name: each for name, each in as_mapping(data).items() if spelling_of(name) != "method"
    }
    return SEARCHES[method].parse(others | {"method": method}, key)
