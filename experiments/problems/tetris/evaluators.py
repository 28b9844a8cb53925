"""The evaluators that a config names. Within a run, a name and a weight each keep one meaning."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.core.problem import FROM_PYTHON
from experiments.problems.tetris.settings import PlayerSettings
from tetrisai.errors import InputError, spelling_of, under
from tetrisai.evaluators.custom import Custom
from tetrisai.inputs import function_reference
from tetrisai.player_files import batched, load_strategy
from tetrisai.strategy import Strategy

_USUAL_EVALUATOR = "tengstrand-1.4.1"


class Evaluators:
    """`objects` are the functions and players of a config that was given as a dict, by name."""

    def __init__(self, folder: Path, objects: Mapping[str, Any]) -> None:
        self._folder = folder
        # Users' code is read once, so that an edit cannot change a run that is under way.
        self._read: dict[tuple[str, ...], Strategy] = {
            (name,): replace(load_strategy(each).renamed(name), states_order=not callable(each))
            for name, each in objects.items()
        }
        self._functions = {name for name, each in objects.items() if callable(each)}
        self._orders: dict[tuple[str, frozenset[str]], list[str]] = {}

    def named_in(self, settings: PlayerSettings) -> Strategy:
        """The player that `evaluator` names, without the changes that the other keys make."""
        name, files = settings.evaluator or _USUAL_EVALUATOR, settings.files or ()
        if (key := (name, *files)) in self._read:
            return self._read[key]
        with under("evaluator"):
            if name.startswith(FROM_PYTHON) and not files:
                remedy = "run it from Python again, or name the run's best.yaml"
                raise InputError(f"{name} was an object in a program; {remedy}")
            strategy = load_strategy(name, self._folder, files)
        if isinstance(strategy.evaluator, Custom):
            self._read[key] = strategy
        return strategy

    def baseline(self, settings: PlayerSettings) -> Strategy:
        return self._in_known_order(self._changed(self.named_in(settings), settings))

    def rival(self, settings: PlayerSettings, baseline: Strategy) -> Strategy:
        """The baseline with these changes. It keeps its rules, whatever the evaluator's are."""
        if not settings.evaluator and not settings.files:
            return self._changed(baseline, settings)
        named = self.named_in(settings)
        if named.known_pieces == named.depth == 1:  # it says nothing of looking ahead
            named = replace(named, known_pieces=baseline.known_pieces, depth=baseline.depth)
        named = replace(named, rules=baseline.rules)
        own, first = named.evaluator, baseline.evaluator
        # Unlike a player, a bare function has no direction or weights of its own.
        is_bare = settings.evaluator in self._functions or function_reference(
            settings.evaluator or ""
        )
        if (
            isinstance(own, Custom)
            and isinstance(first, Custom)
            and is_bare
            and bool(first.batch) == bool(settings.batch)
        ):
            named = replace(named, evaluator=_following(own, first, settings))
        return self._in_known_order(self._changed(named, settings))

    def _changed(self, strategy: Strategy, settings: PlayerSettings) -> Strategy:
        return batched(strategy, settings.features, settings.batch, self._folder).changed(
            weights=settings.weights,
            better=settings.better,
            before_clearing=settings.before_clearing,
            known_pieces=settings.known_pieces,
            depth=settings.depth,
        )

    def _in_known_order(self, strategy: Strategy) -> Strategy:
        """A function may take its weights by position, so it gets them as they first came.

        So a tool may sort a file's keys. A `Player` or a file with `order` keeps its own.
        """
        if not isinstance(evaluator := strategy.evaluator, Custom):
            return strategy
        weights = evaluator.weights
        key = json.dumps(evaluator.code.settings()), frozenset(weights)
        order = self._orders.setdefault(key, list(weights))
        ordered = replace(evaluator, weights={name: weights[name] for name in order})
        return strategy if strategy.states_order else replace(strategy, evaluator=ordered)


def _following(function: Custom, baseline: Custom, settings: PlayerSettings) -> Custom:
    """A bare function has the baseline's direction, and its weights unless it has others."""
    given = set(map(spelling_of, settings.weights))
    is_same = function.code.settings() == baseline.code.settings()
    shares = not given or (is_same and given <= baseline.weights.keys())
    is_reversed = function.is_reversed or baseline.is_reversed
    return replace(function, weights=baseline.weights if shares else {}, is_reversed=is_reversed)
