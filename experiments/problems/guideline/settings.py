"""The sections of a config that belong to the guideline game."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from experiments.core import pairs
from experiments.core.problem import Metric, Noise
from experiments.core.sections import (
    Boolean,
    Duration,
    Integer,
    Number,
    PairsMeasure,
    Paths,
    Section,
    Text,
    choice,
)
from experiments.problems.own.settings import Variables, Words
from tetrisai.guideline.rules import PREVIEWS
from tetrisai.guideline.session import ROWS_IN_A_VOLLEY
from tetrisai.guideline.strategy import WIDEST_BEAM

COUNT = "count"

_MEAN = {COUNT: Noise.MEAN}
ATTACK = Metric("attack_per_piece", "attack per piece", True, "attack", "turns", _MEAN)
SURVIVAL = Metric(
    "pieces_per_game", "pieces per game", True, "pieces", "lost_games", {COUNT: Noise.EVENTS}
)
DIG = Metric("dig_pieces", "pieces to dig 100 rows", False, "turns", "games", _MEAN)
POINTS = Metric("points", "points per game", True, "points", "games", _MEAN)
WINS = replace(pairs.POINTS, name="wins", label="share of wins")
METRICS = {metric.name: metric for metric in (ATTACK, SURVIVAL, DIG, POINTS, WINS)}


class BeamPlayerSettings(Section):
    """A player, or how it differs from the baseline."""

    evaluator: Text | None = None
    """A preset, the best.yaml of an earlier run, or a JSON config of Cold Clear 2."""
    weights: dict[str, Any] = Field(default_factory=dict)
    """Changes to the evaluator's weights: numbers, or a whole list such as tslot."""
    beam: Integer | None = Field(None, ge=1, le=WIDEST_BEAM)
    """How many positions the search keeps at each depth. By default 16."""
    previews: Integer | None = Field(None, ge=0, le=PREVIEWS)
    """How many pieces the player sees after the current one. By default 5."""
    hold: Boolean | None = None
    """Whether the player may hold, as it may by default."""


class GuidelineSettings(BeamPlayerSettings):
    """The baseline player, and what it is up against."""

    garbage_rate: Number = Field(0.0, ge=0, le=ROWS_IN_A_VOLLEY)
    """The rows that are sent to a player for each piece, four at a time."""
    opponent: BeamPlayerSettings | None = None
    """For wins: a preset, a best.yaml, or changes to the baseline. By default the baseline."""
    bot: Words | None = None
    """The command of a bot that speaks the Tetris Bot Protocol. {weights_file} names its JSON."""
    nodes: Integer | None = Field(None, ge=0)
    """How many nodes the bot is given time to search for a move. By default 4,000."""
    timeout: Duration | None = None
    """How long the bot may take to start, or over a move. By default 2m."""
    files: Paths | None = None
    """The files and folders that the bot reads. They travel to workers, and must not change."""
    env: Variables | None = None
    """Environment variables that the bot needs, by name. They reach workers, and are not stored."""
    folder: Text | None = None
    """Where the bot runs, and where paths start. By default, the config's folder."""

    @field_validator(
        "opponent", mode="before", json_schema_input_type=BeamPlayerSettings | str | None
    )
    @classmethod
    def _read_name(cls, opponent: object) -> object:
        return {"evaluator": opponent} if isinstance(opponent, str | Path) else opponent


class GuidelineMeasure(PairsMeasure):
    """How candidates are scored."""

    metric: Annotated[str, choice(*METRICS)] | None = None
    """The score that ranks the candidates: attack_per_piece, or wins if there is an opponent."""
    estimator: Annotated[str, choice("auto", COUNT)] = "auto"
    """How the score is estimated. Games are simply counted."""
    budget: Integer = Field(32_000, alias="pieces", ge=1)
    """The most pieces that one candidate plays, rounded up to whole blocks and whole games."""
    max_pieces: Integer = Field(1000, ge=1, le=10**6)
    """The pieces in a game, for every metric but pieces_per_game. A duel is drawn after so many."""
