"""The evaluator's weights. Their names are Mark Carlson's, as in Cold Clear 2's `--config`.

back_to_back_clear  1 for a four or a spin's clear that follows another
combo_attack        (combo - 1) // 2. Cold Clear 2 counts no combos in play from an empty board.
perfect_clear       1 for an empty board, in place of the other rewards of a clear
wasted_t            1 for a T, unless it is a full spin that clears two rows or more
tslot               Slots in which a T would clear that many rows. One is sought for each that
                    holds: T is in the bag, T is held, the bag has at most three pieces. A slot of
                    two rows is played before the other features are counted.
has_back_to_back    1 if the last clear was a four or had a spin
cell_coveredness    the sum of the holes' depths, up to 6 each
tetris_well_depth   the rows, from the top of the lowest column up, that lack only that column
row_transitions     filled cells and walls that are beside an empty cell, in all 40 rows
"""

from collections.abc import Mapping
from typing import Any

from tetrisai.errors import InputError
from tetrisai.evaluators.linear import FEATURES
from tetrisai.inputs import as_boolean, as_integer

# Its lists, and their lengths. An entry is named by its index, as in `normal_clears_4`.
LISTS = {"normal_clears": 5, "mini_spin_clears": 3, "spin_clears": 4, "tslot": 4}

_FEATURES = (
    "normal_clears",
    "mini_spin_clears",
    "spin_clears",
    "back_to_back_clear",
    "combo_attack",
    "perfect_clear",
    "wasted_t",
    "tslot",
    "has_back_to_back",
    "holes",
    "cell_coveredness",
    "tetris_well_depth",
    "height",
    "height_upper_half",
    "height_upper_quarter",
    "row_transitions",
)
WEIGHT_NAMES = tuple(
    name
    for feature in _FEATURES
    for name in (
        [f"{feature}_{n}" for n in range(LISTS[feature])] if feature in LISTS else [feature]
    )
)

_SECTION = "freestyle_weights"
# Its settings that are fixed here, each with its value and its reader.
_FIXED = {"max_cell_covered_height": (6, as_integer), "perfect_clear_override": (True, as_boolean)}
_EXPLOITATION = 0.6931471805599453  # its default, ln 2


def config_of(weights: Mapping[str, float]) -> dict[str, Any]:
    """`softdrop` is 0, since the weights were found without it."""
    section: dict[str, Any] = {}
    for name, weight in weights.items():
        feature = name.rpartition("_")[0]
        if feature in LISTS:
            section[feature] = [weights[f"{feature}_{index}"] for index in range(LISTS[feature])]
        else:
            section[name] = weight
    section |= {"softdrop": 0.0, **{name: value for name, (value, _) in _FIXED.items()}}
    return {_SECTION: section, "freestyle_exploitation": _EXPLOITATION}


def holds_weights(data: object) -> bool:
    """Whether this is such a config, or has mostly names that the classic game has no use for."""
    names = set(data) if isinstance(data, Mapping) else set()
    own = names & {*WEIGHT_NAMES, *LISTS}
    return _SECTION in names or (2 * len(own) > len(names) and not own <= {*FEATURES, "height"})


def weights_in(data: object) -> dict[str, Any]:
    """The entries of such a config, or of a plain mapping, that are weights here."""
    section = data.get(_SECTION, data) if isinstance(data, Mapping) else None
    if not isinstance(section, Mapping) or not section:
        raise InputError("expected weights by their names, or a config of Cold Clear 2")
    for name, (value, read) in _FIXED.items():
        if read(section.get(name, value), (_SECTION, name)) != value:
            raise InputError(f"'{name}' is always {str(value).lower()} here", (_SECTION, name))
    return {name: value for name, value in section.items() if name not in (*_FIXED, "softdrop")}
