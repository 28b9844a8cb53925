"""Connect Four and YWF as matches. Every pair draws its opening independently of all others."""

import hashlib
import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, ClassVar

from pydantic import Field, field_validator

from experiments.core.pairs import POINTS, Game, play_pair, summed
from experiments.core.problem import (
    Candidate,
    Parameter,
    Played,
    Problem,
    Replay,
    Wording,
    describe_baseline,
)
from experiments.core.sections import Integer, MatchMeasure, Text
from experiments.duels.games import CONNECT_FOUR, GREY, STONES, YWF, BoardGame
from experiments.duels.history import Duel, Seat, result
from experiments.duels.players import (
    DEFAULT_LEVEL,
    LARGEST_WEIGHT,
    Changes,
    Computer,
    level,
    load_computer,
)
from tetrisai.errors import InputError, spelling_of, under

# Openings differ in likelihood, and transpose. Still, two of n plies lead to the same position
# less often than once in VARIETY ** n draws, in both games, up to LONGEST_OPENING.
VARIETY = 3
LONGEST_OPENING = 14


class PlayerSettings(Changes):
    """A computer player."""

    evaluator: Text | None = None
    """A level (easy, normal, hard; in Connect Four also blog, blog-corrected), or a best.yaml."""


class DuelSettings(PlayerSettings):
    """The baseline player, its opponent and their openings."""

    opponent: PlayerSettings | None = None
    """Whom every candidate plays: a level, a best.yaml, or changes to the baseline."""
    opening_plies: Integer = Field(10, ge=1, le=LONGEST_OPENING)
    """The random moves that begin each pair of games."""

    @field_validator("opponent", mode="before", json_schema_input_type=PlayerSettings | str | None)
    @classmethod
    def _read_name(cls, opponent: object) -> object:
        return {"evaluator": opponent} if isinstance(opponent, str | Path) else opponent


class DuelProblem(Problem):
    Settings = DuelSettings
    MeasureSettings = MatchMeasure
    counts = ("pieces", "games")
    rules: ClassVar[BoardGame[Any]]
    usual_block_size: ClassVar[int]

    def __init__(self, settings: DuelSettings, measure: MatchMeasure, folder: Path) -> None:
        self._folder = folder
        self._opening_plies = settings.opening_plies
        with under("problem"):
            player = self._resolve(level(self.rules), settings)
        with under("problem", "opponent"):
            opponent = self._resolve(player, settings.opponent or PlayerSettings())
        self.metric = POINTS
        self.baseline = Candidate(player.plain())
        self.opponent: Candidate = Candidate(opponent.plain())
        self.title = f"{self.rules.title} against {opponent}"
        evaluator = f"{settings.evaluator or DEFAULT_LEVEL} ({player})"
        self.wording = Wording(describe_baseline(evaluator, settings.weights))
        self.game = {
            "game": self.rules.name,
            "opponent": opponent.plain(),
            "opening_plies": self._opening_plies,
        }
        self.block_size = measure.block_size or self.usual_block_size
        self._check_variety(max(measure.budget, measure.confirm_budget or 0))

    def _check_variety(self, games: int) -> None:
        """Players repeat their games, so more pairs than openings would count old news as new."""
        pairs = math.ceil(games / self.block_size) * self.block_size // 2
        if pairs <= VARIETY**self._opening_plies:
            return
        enough = [plies for plies in range(LONGEST_OPENING + 1) if pairs <= VARIETY**plies]
        remedy = f"set opening_plies to {enough[0]} or more, or " if enough else ""
        raise InputError(
            f"openings of length {self._opening_plies} would repeat too often in {2 * pairs:,} "
            f"games; {remedy}play at most {2 * VARIETY**self._opening_plies:,}",
            ("problem", "opening_plies"),
        )

    def _resolve(self, start: Computer, settings: PlayerSettings) -> Computer:
        if settings.evaluator:
            with under("evaluator"):
                start = load_computer(self.rules, settings.evaluator, self._folder)
        return start.changed(settings)

    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        baseline = self._computer(self.baseline)
        return Candidate(self._resolve(baseline, PlayerSettings.parse(changes)).plain())

    def with_weights(self, candidate: Candidate, weights: Mapping[str, Any]) -> Candidate:
        changed = {name: value + 0.0 for name, value in weights.items()}  # no int, and no -0.0
        return Candidate({**candidate.settings, "weights": {**candidate.weights, **changed}})

    def parameters(self, pattern: str) -> list[Parameter]:
        if self.baseline.settings["search"] == "random":
            raise InputError("a random player uses no weights")
        limits, weights = (-LARGEST_WEIGHT, LARGEST_WEIGHT), self.rules.weights
        found = super().parameters(spelling_of(pattern))
        return [Parameter(one.name, one.value, *limits, weights[one.name].step) for one in found]

    def player_settings(self) -> list[Parameter]:
        depth = self.baseline.settings["depth"]
        return [Parameter("depth", depth, 1, self.rules.deepest, whole=True, setting=True)]

    def smallest_block(self, estimator: str) -> int:
        return 2

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        sides = [*map(self._computer, (candidate, candidate.opponent or self.opponent))]
        chance, plies = Random(seed), self._opening_plies
        # All are drawn first, so that a random player's draws do not change them.
        openings = [self.rules.opening(plies, chance)[0] for _ in range(size // 2)]

        def deal(opening: list[int], first: Computer, second: Computer) -> Game:
            duel = self._game(first, second, plies % 2, opening, chance)
            moves = {"pieces": len(duel.turns) - plies}
            return Game(0.5 if duel.winner is None else duel.winner == plies % 2, moves, moves)

        return Played(summed(play_pair(partial(deal, each), *sides) for each in openings))

    def fingerprint(self, candidate: Candidate) -> str:
        games = [self._exhibition(candidate, seed).turns for seed in range(2)]
        actions = [[turn.action for turn in turns] for turns in games]
        return hashlib.sha256(repr(actions).encode()).hexdigest()[:16]

    def replay(self, candidate: Candidate, seed: int) -> Replay:
        duel = self._exhibition(candidate, seed)
        captions = [f"{duel.seats[0].name} moves first, as {self.rules.sides[0]}"]
        for number, turn in enumerate(duel.turns):
            mover = "Opening" if number < self._opening_plies else duel.seats[number % 2].name
            captions.append(
                f"{number + 1}. {mover} ({self.rules.sides[number % 2]}): {turn.action}"
            )
        captions[-1] += f". {result(duel)}"
        positions = [*(turn.position for turn in duel.turns), duel.position]
        frames = [
            self.rules.rows(position, number % 2) for number, position in enumerate(positions)
        ]
        seats = zip(STONES, duel.seats, self.rules.sides, strict=True)
        key = {stone: f"{seat.name} ({side})" for stone, seat, side in seats}
        if GREY in self.rules.colours:
            key[GREY] = "Grey stone"
        squares = {
            bit: (row, column)
            for row, bits in enumerate(self.rules.squares)
            for column, bit in enumerate(bits)
        }
        marks = [None, *(squares.get(turn.move) for turn in duel.turns)]  # a pass has no square
        colours = dict(self.rules.colours)
        return Replay(frames, captions, colours, round_cells=True, key=key, marks=marks)

    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        return {"game": self.rules.name, **candidate.settings}, {}

    def _computer(self, candidate: Candidate) -> Computer:
        return level(self.rules).changed(Changes.parse(candidate.settings))

    def _exhibition(self, candidate: Candidate, seed: int) -> Duel:
        """The candidate has the first move if `seed` is even."""
        opening, _ = self.rules.opening(self._opening_plies, chance := Random(seed))
        player, opponent = map(self._computer, (candidate, self.opponent))
        return self._game(player, opponent, seed % 2, opening, chance)

    def _game(
        self, player: Computer, opponent: Computer, side: int, opening: list[int], chance: Random
    ) -> Duel:
        seats = Seat("Candidate", "", player), Seat("Opponent", "", opponent)
        duel = Duel(self.rules, seats, starter=side)
        for move in opening:
            duel.make(move)
        while not duel.over and (computer := duel.mover.computer):
            duel.make(computer.choose(duel.position, chance))
        return duel


class ConnectFourProblem(DuelProblem):
    rules = CONNECT_FOUR
    usual_block_size = 40


class YwfProblem(DuelProblem):
    rules = YWF
    usual_block_size = 10
