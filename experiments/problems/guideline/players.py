"""What the problem needs of its candidates, and our own beam search as one kind of them."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from experiments.core.problem import Candidate
from experiments.problems.guideline.settings import BeamPlayerSettings
from tetrisai.errors import under
from tetrisai.guideline import Player, cold_clear
from tetrisai.guideline.session import Bot
from tetrisai.guideline.strategy import USUAL_PRESET, Strategy, load_strategy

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


class Players(ABC):
    """A candidate's settings have "weights" and "previews", and whatever else its kind needs."""

    name: str  # of the baseline's evaluator
    baseline: Candidate
    timeout: float | None = None  # for an answer
    mode = 0o666  # the most rights that a file with the `config_text` may give

    @abstractmethod
    def changed(self, candidate: Candidate, changes: BeamPlayerSettings) -> Candidate: ...

    @abstractmethod
    def playing(self, candidate: Candidate, seed: int) -> AbstractContextManager[Bot]: ...

    @abstractmethod
    def config_text(self, weights: Mapping[str, float]) -> str:
        """The weights as the JSON that a bot reads."""

    def described(self) -> dict[str, Any]:
        """What else decides how the candidates play, and is the same for all."""
        return {}

    def check_heard(self, names: list[str]) -> None:  # noqa: B027
        """Refuse weights that would not reach the player."""


class BeamPlayers(Players):
    def __init__(self, settings: BeamPlayerSettings, folder: Path) -> None:
        self._folder = folder
        strategy = resolve(load_strategy(USUAL_PRESET), settings, folder)
        self.name, self.baseline = strategy.name, Candidate(strategy.settings())

    def changed(self, candidate: Candidate, changes: BeamPlayerSettings) -> Candidate:
        return Candidate(resolve(Strategy(**candidate.settings), changes, self._folder).settings())

    def playing(self, candidate: Candidate, seed: int) -> AbstractContextManager[Bot]:
        return nullcontext(Player(Strategy(**candidate.settings)))

    def config_text(self, weights: Mapping[str, float]) -> str:
        return json.dumps(cold_clear.config_of(weights), indent=2) + "\n"


def resolve(start: Strategy, settings: BeamPlayerSettings, folder: Path) -> Strategy:
    if settings.evaluator:
        with under("evaluator"):
            start = load_strategy(settings.evaluator, folder, start)
    return start.changed(settings.weights, settings.beam, settings.previews, settings.hold)


def step_of(name: str, weights: Mapping[str, float]) -> float:
    """Only the ratios of weights matter, so the steps follow their scale."""
    usual = load_strategy(USUAL_PRESET).weights
    if not usual.keys() <= weights.keys():  # an outside bot's, of which nothing is known
        return abs(weights[name]) / 4 or _USUAL_STEP
    size, usual_size = (math.fsum(abs(each[n]) for n in usual) for each in (weights, usual))
    scale = size / usual_size or 1.0
    step = _STEPS.get(name, _USUAL_STEP) * scale if name in usual else abs(weights[name]) / 4
    return float(f"{step or _USUAL_STEP:.2g}")
