"""The other games on which a winner is tried: its own config, with some keys changed."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from experiments.config.experiment import Experiment
from experiments.config.plan import Plan
from experiments.config.raw import anchored, leaves
from experiments.core import formatting
from experiments.core.instances import INSTANCE_KEYS
from tetrisai.errors import InputError, KeyPath, spelling_of
from tetrisai.inputs import describe, parse_yaml

Game = str | Mapping[str, Any]

_NEXT_KEY = re.compile(r"[,\s]+(?=[\w.-]+=)")
_PLAYERS = ("game", "evaluator", "bot", "better")  # keys that would make it another question


def plan_transfers(experiment: Experiment, on: Game | Iterable[Game]) -> dict[str, Plan]:
    """By labels such as "board=8x16, generator=bag"."""
    plans = {}
    for game in on if isinstance(on, Iterable) and not isinstance(on, str | Mapping) else [on]:
        changes = _changes(game)
        texts = (v if isinstance(v, str) else formatting.setting(v) for v in changes.values())
        label = ", ".join(map("{}={}".format, changes, texts))
        try:
            plans[label] = _plan(experiment, changes)
        except InputError as error:
            raise InputError(f"on {label}: {error}") from None
    return plans


def _changes(game: object) -> dict[str, Any]:
    if isinstance(game, str):
        pairs = [part.partition("=") for part in _NEXT_KEY.split(game.strip())]
        if all(key and text for key, _, text in pairs):
            game = {key: parse_yaml(text, f"--on {key}").data for key, _, text in pairs}
    if not isinstance(game, Mapping) or not leaves(game):
        raise InputError(f"expected a change to the game, as in board=8x16, not {describe(game)}")
    return {
        ".".join(map(str, key)): str(value) if isinstance(value, Path) else value
        for key, value in leaves(game).items()
    }


def _plan(experiment: Experiment, changes: Mapping[str, Any]) -> Plan:
    home, measure = experiment.plan.problem, experiment.plan.measure
    # How the run measured suited its own game.
    sized = ("estimator", measure.key_of("block_size"), "most_block_pieces")
    keyed: dict[KeyPath, Any] = {("search",): None} | {("measure", key): None for key in sized}
    keyed |= {("measure", "sprt"): None} if experiment.plan.sprt else {}
    for dotted, value in changes.items():
        key = tuple(dotted.split("."))
        key = key if spelling_of(key[0]) in ("problem", "measure") else ("problem", *key)
        if spelling_of(key[-1]) in _PLAYERS and len(key) == 2:
            raise InputError("this changes the players, and not their game")
        if spelling_of(key[-1]) == "instances":  # which the winner has not seen
            key = ("problem", "test_instances")
        keyed[key] = anchored(value, Path.cwd())
    plan = experiment.changed(keyed).plan
    if plan.problem.metric != home.metric:
        raise InputError("this game has another kind of score")
    changed = {key for key, value in plan.problem.game.items() if value != home.game.get(key)}
    changed -= {*INSTANCE_KEYS, "opponent"}
    if "function" in home.game and changed:  # the workers have loaded it
        raise InputError("a function's task is changed by instances, or as in weights.size=20")
    return plan
