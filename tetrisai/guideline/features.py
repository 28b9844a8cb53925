"""The names of the evaluator's weights. They are Cold Clear 2's, by Mark Carlson."""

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
