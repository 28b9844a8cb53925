"""Evaluators that are a weighted sum of features. The weights are rewards, as published."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from numpy.typing import NDArray

from tetrisai.board import WIDTHS
from tetrisai.errors import InputError, match_name
from tetrisai.evaluators.base import LOWER, TIE_TOLERANCE, Evaluator, Scorer, tie_tolerance
from tetrisai.inputs import as_boolean, describe

BOARD_FEATURES = (
    "landing_height",
    "eroded_cells",
    "lines",
    "row_transitions",
    "column_transitions",
    "column_transitions_below_top",
    "holes",
    "cumulative_wells",
    "cumulative_wells_triangular",
    "hole_depth",
    "rows_with_holes",
    "pattern_diversity",
    "aggregate_height",
    "bumpiness",
    "max_height",
)


def features_of(width: int) -> tuple[str, ...]:
    heights = (f"column_height_{x}" for x in range(width))
    differences = (f"height_difference_{x}" for x in range(width - 1))
    return (*BOARD_FEATURES, *heights, *differences)


FEATURES = features_of(WIDTHS[-1])  # in the kernel's order


def feature_names(given: object) -> list[str]:
    """Check a user's list of features."""
    if not isinstance(given, Iterable) or isinstance(given, set | frozenset):
        raise InputError(f"features are a linear preset or a list of names, not {describe(given)}")
    names = [match_name(name, FEATURES, "feature") for name in given]
    if repeated := [name for name in FEATURES if names.count(name) > 1]:
        raise InputError(f"the feature '{repeated[0]}' is repeated")
    return names


@dataclass(frozen=True, eq=False)
class Linear(Evaluator):
    kind = "linear"

    before_clearing: bool = False  # board features are taken with the full rows still there
    is_reversed: bool = False  # the weights are costs

    def with_better(self, better: str) -> Self:
        return replace(self, is_reversed=better == LOWER)

    @classmethod
    def of_features(cls, names: Iterable[str], before_clearing: bool = False) -> Self:
        """The evaluator whose terms are these features themselves, as each costs 1."""
        return cls("features", dict.fromkeys(names, -1.0), before_clearing)

    def weight_names(self, size: tuple[int, int] | None = None) -> Sequence[str]:
        return features_of(size[0]) if size else FEATURES

    def check_board(self, width: int, height: int) -> None:
        usable = features_of(width)
        for name, weight in self.weights.items():
            if weight and name not in usable:
                reason = f"a board of {width} columns, counted from 0, has no '{name}'"
                raise InputError(reason, ("weights", name))

    def settings(self) -> dict[str, Any]:
        better = {"better": LOWER} if self.is_reversed else {}
        return {"before_clearing": self.before_clearing, **better, **super().settings()}

    @classmethod
    def from_settings(
        cls, name: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> Self:
        before_clearing = as_boolean(settings.get("before_clearing", False), ("before_clearing",))
        evaluator = cls(name, {}, before_clearing, settings.get("better") == LOWER)
        return evaluator.with_weights(settings.get("weights", {}))

    def scorer(self, width: int, height: int) -> Scorer:
        from tetrisai.kernels import layout, linear

        struct = linear.Linear(layout.word_for(width, height))
        terms = {name: FEATURES.index(name) for name in self.weights}
        for name, weight in self.weights.items():
            struct.costs[terms[name]] = weight if self.is_reversed else -weight
        struct.before_clearing = self.before_clearing
        struct.by_column = bool(struct.costs[linear.COLUMN_HEIGHT :].any())
        tolerance = tie_tolerance(TIE_TOLERANCE * abs(struct.costs).max(), self.weights.values())
        return Scorer(linear.score, struct, terms, tolerance)
