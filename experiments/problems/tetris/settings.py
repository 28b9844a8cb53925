"""The sections of a config that belong to Tetris."""

from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, WithJsonSchema, field_validator, model_validator

from experiments.core.problem import Metric, Noise
from experiments.core.sections import (
    Boolean,
    Duration,
    Integer,
    Measure,
    Number,
    Paths,
    Section,
    Text,
    choice,
    read_by,
)
from tetrisai.evaluators.base import HIGHER, LOWER
from tetrisai.inputs import as_board_size, as_number_or_switch
from tetrisai.rules import RULE_SETS

COUNT, SPLITTING = "count", "splitting"
USUAL_BUDGET: int = Measure.model_fields["budget"].default

_MEAN = {COUNT: Noise.MEAN}
_RARE = {COUNT: Noise.EVENTS, SPLITTING: Noise.FLOW}
# A loss empties the board, which flatters whatever is measured on each move.
METRICS = {
    metric.name: replace(metric, losses="losses", losing_pays=metric.denominator == "moves")
    for metric in (
        Metric("lines_per_game", "lines per game", True, "lines", "losses", _RARE),
        Metric("filled_cells", "filled cells", False, "cells", "moves", _MEAN),
        Metric("tail_share", "share of moves in the tail", False, "tail", "moves", _MEAN, (0, 1)),
        Metric("points", "points per game", True, "points", "games", _MEAN),
    )
}


def further_metrics(tuned: str, *, exact: bool) -> list[Metric]:
    """Only for `points` are games cut short. Splitting weighs each move, but counts no points."""
    lines, cells, tail, points = METRICS.values()
    if tuned != points.name and not exact:
        points = replace(points, denominator="losses", estimators={COUNT: Noise.EVENTS})
    means = [replace(each, estimators=dict.fromkeys(_RARE, Noise.MEAN)) for each in (cells, tail)]
    return [replace(each, exact=exact) for each in (*[lines] * (not exact), points, *means)]


BoardSize = Annotated[
    tuple[int, int],
    read_by(as_board_size),
    PlainSerializer(lambda size: f"{size[0]}x{size[1]}"),
    WithJsonSchema({"type": ["string", "array", "object"], "examples": ["10x20"]}),
]


class PlayerSettings(Section):
    """A player, or how it differs from the baseline."""

    evaluator: Text | None = None
    """A preset, the best.yaml of an earlier run, or my_file.py:evaluate."""
    weights: dict[str, Annotated[bool | float, read_by(as_number_or_switch)]] = Field(
        default_factory=dict
    )
    """Changes to the evaluator's weights. For `linear` and your own, they also name them."""
    better: Annotated[str, choice(HIGHER, LOWER)] | None = None
    """higher, for a function that gives rewards; lower, for linear weights that are costs."""
    files: Paths | None = None
    """The files and folders that your function reads, unless its code spells out their names."""
    batch: Boolean | None = None
    """Whether your function, such as a network's, takes the `features` of many moves at once."""
    features: Text | list[Text] | None = None
    """For a batch: a linear preset, whose features come in the order of its weights, or names."""
    before_clearing: Boolean | None = None
    """Whether a linear evaluator scores a board with its full rows still on it."""
    known_pieces: Integer | None = None
    """The piece in play and those in the preview: 1 to 3."""
    depth: Integer | None = None
    """How many pieces the player looks at, 1 to 3. By default, the known ones."""


class TetrisSettings(PlayerSettings):
    """The game, and the baseline player."""

    board: BoardSize | None = None
    """Width and height, from 4x4 to 24x60. By default 10x20."""
    rules: Annotated[str, choice(*RULE_SETS)] | None = None
    """The rule set. By default, the one that the evaluator was published for."""
    sliding: Boolean | None = None
    """Whether a piece may move and turn on its way down."""
    turning: Text | None = None
    """The way that a piece turns: anticlockwise (the default) or clockwise."""
    generator: Text | None = None
    """Where the pieces come from: uniform (the default), bag, sz or lcg."""
    sequence: Text | None = None
    """The letters of a fixed sequence of pieces, in place of a generator."""
    start_board: Text | None = None
    """The rows that every game starts with, top first, or the name of a .txt file with them."""
    timeout: Duration | None = None
    """How long one call of your function may take before it counts as hung. By default 20s."""

    @field_validator("start_board", "sequence", mode="before", json_schema_input_type=Any)
    @classmethod
    def _join_lists(cls, given: object) -> object:
        if isinstance(given, list | tuple) and all(isinstance(part, str) for part in given):
            return "\n".join(given)
        return given


class TetrisMeasure(Measure):
    """How candidates are scored."""

    metric: Annotated[str, choice(*METRICS)] = "lines_per_game"
    """The score that ranks the candidates."""
    estimator: Annotated[str, choice("auto", COUNT, SPLITTING)] = "auto"
    """Count lost games, estimate their rate by splitting, or choose for each candidate."""
    threshold: Integer | None = Field(None, ge=0)
    """For tail_share: a move is in the tail if it leaves more cells. By default 3 rows' worth."""
    max_pieces: Integer = Field(1000, ge=1, le=10**9)
    """For points: the most pieces in a game."""
    line_points: list[Annotated[Number, Field(ge=0)]] = Field(
        [40, 100, 300, 1200], min_length=4, max_length=4
    )
    """For points: what clearing one, two, three and four lines at once is worth."""
    warm_up: Integer | None = Field(None, ge=0, le=10**6)
    """The pieces that a block's games play before they count: 40 a row, or 160 on a start_board."""
    danger: Annotated[str, choice("auto", "board")] = "auto"
    """What guides splitting: `board` is a fixed score; `auto` adds the risk that tables give."""
    slowness: Integer | None = Field(None, ge=1)
    """Divides the default `pieces`, and shortens blocks. By default, your own function is timed."""
    most_block_size: Integer | None = Field(None, alias="most_block_pieces", ge=1)
    """Limits the default `block_pieces`. A run that goes on sets it, to keep the blocks it has."""

    @model_validator(mode="after")
    def _suit_the_speed(self) -> Self:
        if self.slowness and "budget" not in self.model_fields_set:  # and it stays left open
            vars(self)["budget"] = max(USUAL_BUDGET // self.slowness, 1)
        return self
