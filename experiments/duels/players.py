"""Computer players: a search, a depth and weights, from a level or from a file."""

from dataclasses import dataclass
from math import inf
from pathlib import Path
from random import Random
from typing import Annotated, Any

from pydantic import Field

from experiments.core.sections import (
    Integer,
    Number,
    Section,
    Text,
    as_text,
    choice,
    entry,
    match_keys,
)
from experiments.duels.engines.position import Position, legal_moves
from experiments.duels.games import BoardGame
from tetrisai.errors import InputError, match_name, spelling_of, under
from tetrisai.inputs import as_path, read_yaml
from tetrisai.runs import SavedPlayer, find_player

DEFAULT_LEVEL = "normal"
LARGEST_WEIGHT = 1_000_000

_Weight = Annotated[Number, Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]


class Changes(Section):
    """What sets a computer player apart from another."""

    search: Annotated[str, choice("alpha-beta", "blog", "blog-corrected", "random")] | None = None
    """How the player chooses a move. The blog's searches are for Connect Four only."""
    depth: Integer | None = Field(default=None, ge=0)
    """The plies that the search looks ahead. The blog's searches look one further."""
    weights: dict[str, _Weight] = Field(default_factory=dict)
    """Changes to the evaluator's weights, by name."""


class _PlayerFile(Changes):
    game: Text
    about: Any = None


@dataclass(frozen=True)
class Computer:
    game: BoardGame[Any]
    search: str
    depth: int
    weights: tuple[float, ...]  # in the order of the game's

    def __str__(self) -> str:
        return "random play" if self.search == "random" else f"{self.search} at depth {self.depth}"

    def plain(self) -> dict[str, Any]:
        weights = dict(zip(self.game.weights, self.weights, strict=True))
        return {"search": self.search, "depth": self.depth, "weights": weights}

    def changed(self, changes: Changes) -> "Computer":
        search = changes.search or self.search
        if search not in {level.search for level in self.game.levels.values()}:
            raise InputError(f"the search '{search}' does not play {self.game.title}", ("search",))
        # Another search starts from its own usual depth.
        usual = next(level.depth for level in self.game.levels.values() if level.search == search)
        depth = changes.depth
        if depth is None:
            depth = self.depth if search == self.search else usual
        if search == "random" and depth:
            raise InputError("a random player does not search, so it has no depth", ("depth",))
        shallowest = 1 if search == "alpha-beta" else 0
        if not shallowest <= depth <= self.game.deepest:
            message = f"expected a depth from {shallowest} to {self.game.deepest}, not {depth}"
            raise InputError(message, ("depth",))
        with under("weights"):
            weights = self.plain()["weights"] | match_keys(changes.weights, self.game.weights)
        return Computer(self.game, search, depth, tuple(weights.values()))

    def choose(self, position: Position, chance: Random) -> int:
        """A move in a game that is not over. Only the random search draws from `chance`."""
        if self.search == "random":
            return chance.choice(list(legal_moves(position)))
        import experiments.duels.engines.search as search  # numba loads slowly

        if self.search == "alpha-beta":
            return search.alpha_beta(position, self.depth, -inf, inf, self.weights)[1]
        corrected = self.search == "blog-corrected"
        return search.blog(position, self.depth, corrected, self.weights)[1]  # type: ignore[arg-type]


def level(game: BoardGame[Any], name: str = DEFAULT_LEVEL) -> Computer:
    """One of a game's levels, with the guessed weights."""
    search, depth = game.levels[match_name(name, game.levels, "level")]
    return Computer(game, search, depth, tuple(float(w.guess) for w in game.weights.values()))


def names_file(source: str) -> bool:
    """Whether `source` is a path: no level has a dot, a colon or a slash in its name."""
    return any(mark in source for mark in ".:/\\")


def load_computer(game: BoardGame[Any], source: str, folder: Path = Path()) -> Computer:
    """A level by its name, the player in a file such as a run's best.yaml, or `RUN:CANDIDATE`."""
    if not names_file(source):
        return level(game, source)
    saved = find_player(source, folder) or SavedPlayer(as_path(source, folder))
    document = read_yaml(saved.path)
    with document.blame():
        if spelling_of(as_text(entry(document.data, "game") or "")) != spelling_of(game.name):
            raise InputError(f"this is not a player of {game.title}: it needs 'game: {game.name}'")
        player = level(game).changed(_PlayerFile.parse(document.data))
        return player.changed(Changes.parse({"weights": saved.weights}))
