"""All that decides how a player plays, by name and in files. None of it imports numba."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from tetrisai.errors import InputError, letters_of, match_keys, match_name, spelling_of
from tetrisai.guideline import cold_clear
from tetrisai.guideline.features import LISTS, WEIGHT_NAMES
from tetrisai.guideline.rules import PREVIEWS
from tetrisai.inputs import (
    Document,
    as_boolean,
    as_count,
    as_number,
    as_path,
    describe,
    read_yaml,
)
from tetrisai.runs import find_player

GAME = "guideline"
USUAL_PRESET = "cold-clear-2"
WIDEST_BEAM = 1024
LARGEST_WEIGHT = 1e12

_PRESET_FOLDER = Path(__file__).with_name("presets")
PRESETS = tuple(sorted(path.stem for path in _PRESET_FOLDER.glob("*.yaml")))
_CHANGES = ("weights", "beam", "previews", "hold")
_FILE_KEYS = ("game", "evaluator", *_CHANGES, "about")


@dataclass(frozen=True)
class Strategy:
    """Weights, and how far the search looks."""

    name: str = field(default=GAME, compare=False)
    weights: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(WEIGHT_NAMES, 0.0))
    beam: int = 16
    previews: int = PREVIEWS
    hold: bool = True

    def changed(
        self,
        weights: object = None,
        beam: object = None,
        previews: object = None,
        hold: object = None,
    ) -> "Strategy":
        """This strategy with what a user has given, which is checked. None changes nothing."""
        return replace(
            self,
            weights=self.weights if weights is None else {**self.weights, **_weights(weights)},
            beam=self.beam if beam is None else as_count(beam, "beam", 1, WIDEST_BEAM),
            previews=self.previews
            if previews is None
            else as_count(previews, "previews", 0, PREVIEWS),
            hold=self.hold if hold is None else as_boolean(hold, ("hold",)),
        )

    def settings(self) -> dict[str, Any]:
        """Plain data, from which `Strategy(**settings)` makes this strategy again."""
        return {key: value for key, value in asdict(self).items() if key != "name"}


def load_strategy(
    reference: object, folder: Path = Path(), like: Strategy | None = None
) -> Strategy:
    """A preset, a YAML file, `RUN:CANDIDATE`, or weights as JSON. Paths start at `folder`.

    Where it says nothing of the search, as no preset does, the search is `like` that strategy's.
    """
    if not isinstance(reference, str | os.PathLike):
        raise InputError(f"an evaluator is a preset or a best.yaml, not {describe(reference)}")
    text = os.fspath(reference).strip()
    if saved := find_player(text, folder):
        named = load_strategy(saved.path, like=like)
        return replace(named.changed(saved.weights), name=text)
    if text.lower().endswith((".yaml", ".yml", ".json")):
        document = read_yaml(as_path(text, folder))
    else:
        text = match_name(text, PRESETS, "evaluator of the guideline game")
        document = _preset(text)
    start = replace(like or Strategy(), name=text, weights=Strategy().weights)
    with document.blame():
        if not _is_player(document.data):
            if not text.lower().endswith(".json"):
                remedy = f"whose files say 'game: {GAME}'"
                raise InputError(f"this is no player of the {GAME} game, {remedy}")
            weights = cold_clear.weights_in(document.data)
            return start.changed(weights, *map(document.data.get, _CHANGES[1:]))
        if "bot" in document.data:
            raise InputError("these are an outside bot's weights: name the .json beside them")
        entries = match_keys(document.data, _FILE_KEYS)
        if preset := entries.get("evaluator"):
            name = match_name(preset, PRESETS, "preset", ("evaluator",))
            start = start.changed(load_strategy(name).weights)
        return start.changed(*map(entries.get, _CHANGES))


def names_a_player(reference: str) -> bool:
    """Whether a command's evaluator is of this game, and not of the classic one."""
    saved = find_player(reference.strip())
    text = os.fspath(saved.path) if saved else reference.strip()
    if text.lower().endswith((".yaml", ".yml", ".json")):
        return _is_player(data := read_yaml(as_path(text)).data) or cold_clear.holds_weights(data)
    # By its first word, so that a mistyped preset gets the right suggestion.
    families = tuple(spelling_of(preset).partition("_")[0] for preset in PRESETS)
    return letters_of(text).startswith(families) and not {".", "/"} & set(text)


def _is_player(data: object) -> bool:
    """Whether a YAML file's content says that it is a player of this game."""
    entries = data.items() if isinstance(data, Mapping) else ()
    return ("game", GAME) in [(spelling_of(str(k)), spelling_of(str(v))) for k, v in entries]


@cache
def _preset(name: str) -> Document:
    return read_yaml(_PRESET_FOLDER / f"{name}.yaml")


def _weights(given: object) -> dict[str, float]:
    """By name. One of Cold Clear 2's lists may also be given whole."""
    if not isinstance(given, Mapping):
        reason = f"weights are a mapping of names to numbers, not {describe(given)}"
        raise InputError(reason, ("weights",))
    weights: dict[str, float] = {}
    for spelt, value in given.items():
        key, feature = ("weights", spelt), spelling_of(str(spelt))
        if feature == "softdrop":
            raise InputError("this game has no clock, and so no weight 'softdrop'", key)
        if feature in LISTS and isinstance(value, list | tuple):
            if len(value) != LISTS[feature]:
                raise InputError(f"expected {LISTS[feature]} weights, not {len(value)}", key)
            entries = {f"{feature}_{index}": entry for index, entry in enumerate(value)}
        else:
            entries = {match_name(spelt, WEIGHT_NAMES, "weight", key): value}
        for name, entry in entries.items():
            if name in weights:
                raise InputError(f"the weight '{name}' is repeated, in another spelling", key)
            weights[name] = as_number(entry, key)
            if abs(weights[name]) > LARGEST_WEIGHT:
                raise InputError(f"'{name}' must lie within ±{LARGEST_WEIGHT:,.0f}", key)
    return weights
