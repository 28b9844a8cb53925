"""All that decides how a player plays, by name and in files. None of it imports numba."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from tetrisai.errors import InputError, KeyPath, letters_of, match_keys, match_name, spelling_of
from tetrisai.guideline import cold_clear
from tetrisai.guideline.cold_clear import LISTS, WEIGHT_NAMES
from tetrisai.guideline.rules import PREVIEWS
from tetrisai.inputs import Document, as_boolean, as_count, as_weights, describe, read_yaml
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
    if not (saved := find_player(text, folder)):
        text = match_name(text, PRESETS, "evaluator of the guideline game")
    document = read_yaml(saved.path) if saved else _preset(text)
    start = replace(like or Strategy(), name=text, weights=Strategy().weights)
    with document.blame():
        if _is_player(data := document.data):
            if "bot" in data:
                raise InputError("these are an outside bot's weights: name the .json beside them")
            entries = match_keys(data, _FILE_KEYS)
        elif text.lower().endswith(".json"):
            weights = cold_clear.weights_in(data)
            entries = {key: data.get(key) for key in _CHANGES} | {"weights": weights}
        else:
            remedy = f"whose files say 'game: {GAME}'"
            raise InputError(f"this is no player of the {GAME} game, {remedy}")
        if preset := entries.get("evaluator"):
            name = match_name(preset, PRESETS, "preset", ("evaluator",))
            start = start.changed(load_strategy(name).weights)
        return start.changed(*map(entries.get, _CHANGES)).changed(saved and saved.weights)


def names_a_player(reference: str) -> bool:
    """Whether a command's evaluator is of this game, and not of the classic one."""
    if saved := find_player(text := reference.strip()):
        return _is_player(data := read_yaml(saved.path).data) or cold_clear.holds_weights(data)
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
    entries: list[tuple[KeyPath, object]] = []
    for spelt, value in given.items():
        key, feature = ("weights", spelt), spelling_of(str(spelt))
        if feature == "softdrop":
            raise InputError("this game has no clock, and so no weight 'softdrop'", key)
        if feature not in LISTS or not isinstance(value, list | tuple):
            entries.append(((spelt,), value))
        elif len(value) == LISTS[feature]:
            entries += [((spelt, index), entry) for index, entry in enumerate(value)]
        else:
            raise InputError(f"expected {LISTS[feature]} weights, not {len(value)}", key)
    return as_weights(
        entries, lambda name, key: match_name(name, WEIGHT_NAMES, "weight", key), LARGEST_WEIGHT
    )
