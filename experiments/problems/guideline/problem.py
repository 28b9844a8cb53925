"""Turns the guideline game into parameters and blocks."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from experiments.core.files import short_hash
from experiments.core.problem import (
    Candidate,
    Parameter,
    Played,
    Problem,
    Replay,
    Wording,
    describe_baseline,
)
from experiments.problems.guideline.arena import Arena
from experiments.problems.guideline.players import BeamPlayers, Players, resolve, step_of
from experiments.problems.guideline.settings import (
    ATTACK,
    DIG,
    METRICS,
    POINTS,
    SURVIVAL,
    WINS,
    BeamPlayerSettings,
    GuidelineMeasure,
    GuidelineSettings,
)
from tetrisai.errors import InputError, match_name, spelling_of, under
from tetrisai.guideline.strategy import GAME, LARGEST_WEIGHT, Strategy

_BLOCK_PIECES = 2000  # half a second at the usual beam
# A pattern passes these over: one cannot occur, one is the zero of the rewards, and Cold Clear 2
# takes only a whole number for the last.
_IDLE = ("tslot_3", "normal_clears_0", "max_cell_covered_height")


class GuidelineProblem(Problem):
    Settings = GuidelineSettings
    MeasureSettings = GuidelineMeasure
    unit = "pieces"

    def __init__(
        self, settings: GuidelineSettings, measure: GuidelineMeasure, folder: Path
    ) -> None:
        self.metric = METRICS[measure.metric or (WINS if settings.opponent else ATTACK).name]
        with under("problem"):
            self._check(settings)
            self._players: Players = BeamPlayers(settings, folder)
        self.baseline = self._players.baseline
        opponent = self._opponent(settings, folder) if self.metric == WINS else None
        self._arena = Arena(self.metric, measure.max_pieces, settings.garbage_rate, opponent)
        self.block_size = measure.block_size or self._usual_block_size()

        game: dict[str, Any] = {"game": GAME, "garbage_rate": settings.garbage_rate}
        self.title = "Guideline Tetris"
        if self.metric != SURVIVAL:
            game["max_pieces"] = measure.max_pieces
        if opponent:
            game["opponent"] = opponent.settings()
            self.title += f" against {opponent.name} at beam {opponent.beam}"
        if settings.garbage_rate:
            self.title += f", {settings.garbage_rate:g} rows of garbage a piece"
        self.game = game | self._players.described()
        changes = settings.model_dump(include={"beam", "previews", "hold"}, exclude_none=True)
        self.wording = Wording(describe_baseline(self._players.name, settings.weights | changes))

    def _check(self, settings: GuidelineSettings) -> None:
        if settings.opponent and self.metric != WINS:
            raise InputError("only 'metric: wins' has an opponent", ("opponent",))
        if settings.garbage_rate and self.metric == DIG:
            raise InputError("a dig brings its own garbage", ("garbage_rate",))
        if self.metric == SURVIVAL and "garbage_rate" not in settings.model_fields_set:
            reason = "a good player never loses without garbage: set a garbage_rate, such as 0.55"
            raise InputError(reason, ("garbage_rate",))

    def _opponent(self, settings: GuidelineSettings, folder: Path) -> Strategy:
        start = Strategy(self._players.name, **self.baseline.settings)
        with under("problem", "opponent"):
            return resolve(start, settings.opponent or BeamPlayerSettings.parse({}), folder)

    def _usual_block_size(self) -> int:
        pieces: int = _BLOCK_PIECES // max(self.baseline.settings.get("beam", 128) // 32, 1)
        game = self._arena.max_pieces if self.metric in (ATTACK, POINTS) else 1
        return max(pieces // game, 1) * game

    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        return self._players.changed(self.baseline, BeamPlayerSettings.parse(changes))

    def with_weights(self, candidate: Candidate, weights: Mapping[str, float]) -> Candidate:
        changed = {name: value + 0.0 for name, value in weights.items()}  # no int, and no -0.0
        return Candidate({**candidate.settings, "weights": {**candidate.weights, **changed}})

    def parameters(self, pattern: str) -> list[Parameter]:
        weights = self.baseline.weights
        if "*" in pattern:
            matching = (n for n in weights if fnmatchcase(spelling_of(n), spelling_of(pattern)))
            names = [name for name in matching if name not in _IDLE]
        else:
            names = [match_name(pattern, weights, "parameter")]
        self._players.check_heard(names)
        limits = -LARGEST_WEIGHT, LARGEST_WEIGHT
        return [Parameter(name, weights[name], *limits, step_of(name, weights)) for name in names]

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        with self._players.playing(candidate) as bot:
            return Played(self._arena.play(bot, seed, size))

    def fingerprint(self, candidate: Candidate) -> str:
        return short_hash(self._arena.probe(Strategy(**candidate.settings)))

    def replay(self, candidate: Candidate, seed: int) -> Replay:
        with self._players.playing(candidate) as bot:
            return self._arena.replay(bot, seed, candidate.settings["previews"])

    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        bot = {"bot": self.game["bot"]} if "bot" in self.game else {}
        beside = {f"{stem}.json": self._players.config_text(candidate.weights)}
        return {"game": GAME, **bot, **candidate.settings}, beside
