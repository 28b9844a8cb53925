"""Turns the guideline game into parameters and blocks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
from experiments.problems.guideline.players import BeamPlayers, resolve, step_of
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


class GuidelineProblem(Problem):
    Settings = GuidelineSettings
    MeasureSettings = GuidelineMeasure
    unit = "pieces"

    def __init__(
        self, settings: GuidelineSettings, measure: GuidelineMeasure, folder: Path
    ) -> None:
        self.metric = METRICS[measure.metric or (WINS if settings.opponent else ATTACK).name]
        self._is_outside = settings.bot is not None
        with under("problem"):
            self._check(settings)
            folder = folder / as_path(settings.folder or ".")
            if not folder.is_dir():
                raise InputError(f"there is no folder {folder}", ("folder",))
            self._players = (OutsideBots if self._is_outside else BeamPlayers)(settings, folder)
            self.calling = Calling(env=values_of(settings.env))
        self.baseline, self.timeout = self._players.baseline, self._players.timeout
        self._opponent = self._choose_opponent(settings, folder) if self.metric == WINS else None
        self._arena = Arena(self.metric, measure.max_pieces, settings.garbage_rate)
        self.block_size = measure.block_size or self._usual_block_size()

        game: dict[str, Any] = {"game": GAME, "garbage_rate": settings.garbage_rate}
        self.title = "Guideline Tetris"
        if self.metric != SURVIVAL:
            game["max_pieces"] = measure.max_pieces
        if isinstance(opponent := self._opponent, Strategy):
            game["opponent"] = opponent.settings()
            self.title += f" against {opponent.name} at beam {opponent.beam}"
        elif opponent:
            game["opponent"] = opponent.settings
            self.title += f" against {self._players.name}"
        if settings.garbage_rate:
            self.title += f", {settings.garbage_rate:g} rows of garbage a piece"
        self.game = game | self._players.described()
        changes = settings.model_dump(include={"beam", "previews", "hold"}, exclude_none=True)
        self.wording = Wording(describe_baseline(self._players.name, settings.weights | changes))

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

    def _choose_opponent(self, settings: GuidelineSettings, folder: Path) -> Strategy | Candidate:
        """An outside bot meets itself, unless the opponent has an evaluator or a beam."""
        given = settings.opponent or BeamPlayerSettings.parse({})
        with under("problem", "opponent"):
            if not self._is_outside:
                return resolve(
                    Strategy(self._players.name, **self.baseline.settings), given, folder
                )
            if given.evaluator or given.beam:
                return resolve(load_strategy(USUAL_PRESET), given, folder)
            return self._players.changed(self.baseline, given)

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

    def player_settings(self) -> list[Parameter]:
        now, setting = self.baseline.settings, partial(Parameter, setting=True)
        previews = setting("previews", now["previews"], 0, PREVIEWS, whole=True)
        if self._is_outside:
            return [previews]
        beam = setting("beam", now["beam"], 1, WIDEST_BEAM, step=now["beam"] / 4, whole=True)
        return [beam, previews, setting("hold", now["hold"])]

    def smallest_block(self, estimator: str) -> int:
        """One whole game. Those of the other metrics have no set length, and a block runs over."""
        return self._arena.max_pieces if self.metric in (ATTACK, POINTS) else _SMALL_BLOCK_PIECES

    def outside_code(self, candidate: Candidate) -> str | None:
        return self._players.name if self._is_outside else None

    def load(self) -> None:
        """Compile now, since in a game that would look like the bot's silence."""
        warm_up(searching=isinstance(self._opponent, Strategy))

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        with self._sides(candidate, seed) as sides:
            return Played(self._arena.play(*sides, seed, size))

    def fingerprint(self, candidate: Candidate) -> str:
        """A bot need not be repeatable, and its files are part of the game."""
        own = None if self._is_outside else Strategy(**candidate.settings)
        ours = [each for each in (own, self._opponent) if isinstance(each, Strategy)]
        return short_hash(self._arena.probe(ours))

    def replay(self, candidate: Candidate, seed: int) -> Replay:
        with self._sides(candidate, seed) as sides:
            return self._arena.replay(*sides, seed, candidate.settings["previews"])

    def player_files(
        self, candidate: Candidate, stem: str
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        bot = {"bot": shown_command(self.game["bot"])} if "bot" in self.game else {}
        text = self._players.config_text(candidate.weights).encode()
        beside: dict[str, bytes] = {f"{stem}.json": Content(text, self._players.mode)}
        return {"game": GAME, **bot, **candidate.settings}, beside

    @contextmanager
    def _sides(self, candidate: Candidate, seed: int) -> Iterator[tuple[Bot, Bot | None]]:
        with self._players.playing(candidate, seed) as bot:
            if isinstance(self._opponent, Candidate):
                with self._players.playing(self._opponent, seed) as opponent:
                    yield bot, opponent
            else:
                yield bot, None if self._opponent is None else Player(self._opponent)
