"""Turns the guideline game into parameters and blocks."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from experiments.core.files import short_hash
from experiments.core.masking import shown_command
from experiments.core.problem import (
    Calling,
    Candidate,
    Parameter,
    Played,
    Problem,
    Replay,
    Wording,
    describe_baseline,
)
from experiments.problems.guideline.arena import Arena
from experiments.problems.guideline.outside import OutsideBots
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
from experiments.problems.own.settings import values_of
from tetrisai.errors import InputError, match_name, spelling_of, under
from tetrisai.guideline import cold_clear
from tetrisai.guideline.player import Player, warm_up
from tetrisai.guideline.rules import PREVIEWS
from tetrisai.guideline.session import Bot
from tetrisai.guideline.strategy import (
    GAME,
    LARGEST_WEIGHT,
    USUAL_PRESET,
    WIDEST_BEAM,
    Strategy,
    load_strategy,
)
from tetrisai.inputs import as_path
from tetrisai.usercode.files import Content

_BLOCK_PIECES = 2000  # half a second at the usual beam
_SMALL_BLOCK_PIECES = 1000  # several games, so that the last runs over by a small share
# A pattern passes these over: one cannot occur, one is the zero of the rewards, and Cold Clear 2
# takes only a whole number for the last.
_IDLE = ("tslot_3", "normal_clears_0", "max_cell_covered_height")
_BOT_KEYS = {"nodes", "timeout", "files", "env", "folder"}
# A change that matters, at the scale of Cold Clear 2's weights. It is small for the features that
# count many cells.
_USUAL_STEP = 0.5
_STEPS = {
    "cell_coveredness": 0.05,
    "row_transitions": 0.05,
    "tetris_well_depth": 0.1,
    "height": 0.1,
    "holes": 0.3,
    "perfect_clear": 2.0,
}


class GuidelineProblem(Problem):
    """The candidates are our own beam search, or else an outside bot."""

    Settings = GuidelineSettings
    MeasureSettings = GuidelineMeasure
    unit = "pieces"

    def __init__(
        self, settings: GuidelineSettings, measure: GuidelineMeasure, folder: Path
    ) -> None:
        self.metric = METRICS[measure.metric or (WINS if settings.opponent else ATTACK).name]
        # Only games of a set length have points that can be compared.
        self.metrics = [ATTACK, SURVIVAL, *[POINTS] * (self.metric == ATTACK)]
        with under("problem"):
            self._check(settings)
            folder = self._folder = folder / as_path(settings.folder or ".")
            if not folder.is_dir():
                raise InputError(f"there is no folder {folder}", ("folder",))
            bots = self._bots = None if settings.bot is None else OutsideBots(settings, folder)
            if bots:
                name, self.baseline, self.timeout = bots.name, bots.baseline, bots.timeout
            else:
                own = _resolve(load_strategy(USUAL_PRESET), settings, folder)
                name, self.baseline = own.name, Candidate(own.settings())
            self.calling = Calling(env=values_of(settings.env))
        self._opponent = self._choose_opponent(settings, name) if self.metric == WINS else None
        self._arena = Arena(self.metric, measure.max_pieces, settings.garbage_rate)
        self.block_size = measure.block_size or self._usual_block_size()

        game: dict[str, Any] = {"game": GAME, "garbage_rate": settings.garbage_rate}
        self.title = "Guideline Tetris"
        if self.metric != SURVIVAL:
            game["max_pieces"] = measure.max_pieces
        if isinstance(opponent := self._opponent, Strategy):
            self.opponent = Candidate(opponent.settings())
            self.title += f" against {opponent.name} at beam {opponent.beam}"
        elif opponent:
            self.opponent = opponent
            self.title += f" against {name}"
        game |= {"opponent": self.opponent.settings} if self.opponent else {}
        if settings.garbage_rate:
            self.title += f", {settings.garbage_rate:g} rows of garbage a piece"
        self.game = game | (bots.described() if bots else {})
        changes = settings.model_dump(include={"beam", "previews", "hold"}, exclude_none=True)
        self.wording = Wording(describe_baseline(name, settings.weights | changes))

    def _check(self, settings: GuidelineSettings) -> None:
        for key in _BOT_KEYS & settings.model_fields_set if settings.bot is None else ():
            raise InputError("this key is only for an outside 'bot'", (key,))
        if settings.opponent and self.metric != WINS:
            raise InputError("only 'metric: wins' has an opponent", ("opponent",))
        if settings.garbage_rate and self.metric == DIG:
            raise InputError("a dig brings its own garbage", ("garbage_rate",))
        if self.metric == SURVIVAL and "garbage_rate" not in settings.model_fields_set:
            reason = "a good player never loses without garbage: set a garbage_rate, such as 0.55"
            raise InputError(reason, ("garbage_rate",))

    def _choose_opponent(self, settings: GuidelineSettings, name: str) -> Strategy | Candidate:
        """An outside bot meets itself, unless the opponent has an evaluator or a beam."""
        given = settings.opponent or BeamPlayerSettings.parse({})
        with under("problem", "opponent"):
            if not self._bots:
                return _resolve(Strategy(name, **self.baseline.settings), given, self._folder)
            if given.evaluator or given.beam:
                return _resolve(load_strategy(USUAL_PRESET), given, self._folder)
            return self._bots.changed(self.baseline, given)

    def _usual_block_size(self) -> int:
        pieces: int = _BLOCK_PIECES // max(self.baseline.settings.get("beam", 128) // 32, 1)
        game = self._arena.max_pieces if self.metric in (ATTACK, POINTS) else 1
        return max(pieces // game, 1) * game

    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        given = BeamPlayerSettings.parse(changes)
        if self._bots:
            return self._bots.changed(self.baseline, given)
        return Candidate(
            _resolve(Strategy(**self.baseline.settings), given, self._folder).settings()
        )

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
        if self._bots:
            self._bots.check_heard(names)
        limits = -LARGEST_WEIGHT, LARGEST_WEIGHT
        return [Parameter(name, weights[name], *limits, _step_of(name, weights)) for name in names]

    def player_settings(self) -> list[Parameter]:
        now, setting = self.baseline.settings, partial(Parameter, setting=True)
        previews = setting("previews", now["previews"], 0, PREVIEWS, whole=True)
        if self._bots:
            return [previews]
        beam = setting("beam", now["beam"], 1, WIDEST_BEAM, step=now["beam"] / 4, whole=True)
        return [beam, previews, setting("hold", now["hold"])]

    def smallest_block(self, estimator: str) -> int:
        """One whole game. Those of the other metrics have no set length, and a block runs over."""
        return self._arena.max_pieces if self.metric in (ATTACK, POINTS) else _SMALL_BLOCK_PIECES

    def outside_code(self, candidate: Candidate) -> str | None:
        return self._bots.name if self._bots else None

    def load(self) -> None:
        """Compile now, since in a game that would look like the bot's silence."""
        warm_up(searching=isinstance(self._opponent, Strategy))

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        with self._sides(candidate, seed) as sides:
            return Played(self._arena.play(*sides, seed, size))

    def fingerprint(self, candidate: Candidate) -> str:
        """A bot need not be repeatable, and its files are part of the game."""
        own = None if self._bots else Strategy(**candidate.settings)
        ours = [each for each in (own, self._opponent) if isinstance(each, Strategy)]
        return short_hash(self._arena.probe(ours))

    def replay(self, candidate: Candidate, seed: int) -> Replay:
        with self._sides(candidate, seed) as sides:
            return self._arena.replay(*sides, seed, candidate.settings["previews"])

    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        data, file = {"game": GAME}, f"{stem}.json"
        if not self._bots:
            text = json.dumps(cold_clear.config_of(candidate.weights), indent=2) + "\n"
            return {**data, **candidate.settings}, {file: text.encode()}
        layout, command = self._bots.layout, shown_command(self.game["bot"])
        content = Content(layout.text(candidate.weights).encode(), layout.mode)
        return {**data, "bot": command, **candidate.settings}, {file: content}

    @contextmanager
    def _sides(self, candidate: Candidate, seed: int) -> Iterator[tuple[Bot, Bot | None]]:
        def enter(player: Candidate | Strategy) -> Bot:
            if isinstance(player, Candidate) and self._bots:
                return running.enter_context(self._bots.playing(player, seed))
            return Player(player if isinstance(player, Strategy) else Strategy(**player.settings))

        with ExitStack() as running:
            opponent = candidate.opponent or self._opponent
            yield enter(candidate), None if opponent is None else enter(opponent)


def _resolve(start: Strategy, settings: BeamPlayerSettings, folder: Path) -> Strategy:
    if settings.evaluator:
        with under("evaluator"):
            start = load_strategy(settings.evaluator, folder, start)
    return start.changed(settings.weights, settings.beam, settings.previews, settings.hold)


def _step_of(name: str, weights: Mapping[str, float]) -> float:
    """Only the ratios of weights matter, so the steps follow their scale."""
    usual = load_strategy(USUAL_PRESET).weights
    if not usual.keys() <= weights.keys():  # an outside bot's, of which nothing is known
        return abs(weights[name]) / 4 or _USUAL_STEP
    size, usual_size = (math.fsum(abs(each[n]) for n in usual) for each in (weights, usual))
    scale = size / usual_size or 1.0
    step = _STEPS.get(name, _USUAL_STEP) * scale if name in usual else abs(weights[name]) / 4
    return float(f"{step or _USUAL_STEP:.2g}")
