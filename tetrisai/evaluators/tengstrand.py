"""Joakim Tengstrand's evaluator: penalties for heights, hollows and open areas.

It scores the board after clearing, which is W by H. Rows count from the top, and `top[x]` is the
row of column x's highest filled cell, or H. `g(y) = altitude - y * (altitude - 1) / 20` makes
faults near the top cost more. The equity is the sum of four terms:

heights     The sum of `height[top[x]]`.
hollows     For each row y with a hole, take the highest top t of the columns that have a hole in
            it. Multiply `hollow[number of empty cells]` over the rows t to y, which gives p. The
            row adds `(1 - p) * W * g(y)`.
areas       From the highest top down, the cells above the tops form runs between columns or walls.
            The rows that share a run make an area. One that is w wide and h high, and starts in
            row y, adds `area_width[w] * area_height[h] * g(y)`.
spawn_risk  If k pieces cannot spawn, the equity moves k/7 of the way to `W * (H-1) * dead_factor`.

An area whose two neighbours both have their top in its first row uses `level_height[h]`. The left
wall is never level, and the right wall has its top in row 0. An area over exactly columns 0 and 1,
when their tops are equal, uses `area_width_corner` in place of `area_width[2]`, if that is set.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import HEIGHTS, WIDTHS
from tetrisai.errors import InputError, match_name
from tetrisai.evaluators.base import TIE_TOLERANCE, Evaluator, Range, Scorer

_SINGLES = ("height_decay", "hollow_decay", "area_height_step", "altitude", "dead_factor")
_CORNER = "area_width_corner"
_REQUIRED = (
    *_SINGLES,
    *("height_0", "hollow_1", "area_height_1"),
    *(f"area_width_{width}" for width in range(1, 10)),
)
# Entries of these tables lie near zero in good players, or pass through it.
_SIGNED_FROM = {"height": 2, "hollow": 5}
_ALTITUDE_ROWS = 20  # altitude fades over this many rows, whatever the board's height
_DISCOUNT_UNITS = 256


def _indexes(width: int, height: int) -> dict[str, range]:
    """The entries of each table that a board can use."""
    return {
        "height": range(height + 1),
        "hollow": range(1, width + 1),
        "area_width": range(1, max(width, 10)),
        "area_height": range(1, height + 1),
        "level_height": range(1, height + 1),
    }


@cache
def _names(width: int, height: int) -> tuple[str, ...]:
    tables = _indexes(width, height).items()
    return (*(f"{table}_{i}" for table, indexes in tables for i in indexes), _CORNER, *_SINGLES)


@dataclass(frozen=True, eq=False)
class Tengstrand(Evaluator):
    kind = "tengstrand"
    limit = 1000.0  # so that rounding stays below the tolerance of ties

    # The blog's edition has no term for blocked spawns, and a right wall as high as the stack.
    edition: str = "analyzer"

    def weight_names(self, size: tuple[int, int] | None = None) -> Sequence[str]:
        return _names(*size or (WIDTHS[-1], HEIGHTS[-1]))

    def weight(self, name: str) -> float:
        if name in self.weights:
            return self.weights[name]
        table, _, index = ("area_width_2" if name == _CORNER else name).rpartition("_")
        return self._tables[table][int(index)]

    def range_of(self, name: str) -> Range:
        value = self.weight(name)
        table, _, index = name.rpartition("_")
        if table in _SIGNED_FROM and int(index if index.isdigit() else 0) >= _SIGNED_FROM[table]:
            return Range(self.limit, max(abs(value), self.weight(f"{table}_1") / 2, 0.1) / 4)
        return Range(self.limit, abs(value) / 4 or 0.1, by_ratios=value > 0)

    def settings(self) -> dict[str, Any]:
        return {"edition": self.edition, **super().settings()}

    @classmethod
    def from_settings(
        cls, name: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> Self:
        given = settings.get("edition", "analyzer")
        edition = match_name(given, ("analyzer", "blog"), "edition", ("edition",))
        evaluator = cls(name, {}, edition).with_weights(settings.get("weights", {}))
        if missing := [weight for weight in _REQUIRED if weight not in evaluator.weights]:
            reason = f"these weights are missing: {', '.join(missing)}; or start from a preset"
            raise InputError(reason, ("weights",))
        return evaluator

    @cached_property
    def _tables(self) -> dict[str, list[float]]:
        """Each table by index, with each unlisted entry continued from the one before."""
        weights = self.weights
        widening = weights["area_width_9"] - weights["area_width_8"]
        tables: dict[str, list[float]] = {}
        continuations: dict[str, Callable[[float, int], float]] = {
            "height": lambda last, _: last * weights["height_decay"],
            "hollow": lambda last, _: last * weights["hollow_decay"],
            "area_width": lambda last, _: max(last + widening, 0.0),
            "area_height": lambda last, _: last + weights["area_height_step"],
            "level_height": lambda _, index: tables["area_height"][index],
        }
        for table, indexes in _indexes(WIDTHS[-1], HEIGHTS[-1]).items():
            entries = tables[table] = [0.0] * indexes.start
            for index in indexes:
                listed = weights.get(f"{table}_{index}")
                entries.append(
                    continuations[table](entries[-1], index) if listed is None else listed
                )
        return tables

    def scorer(self, width: int, height: int) -> Scorer:
        from tetrisai.kernels import layout, tengstrand

        struct = tengstrand.Tengstrand(layout.word_for(width, height))
        struct.tolerance = TIE_TOLERANCE
        struct.dead = width * (height - 1) * self.weights["dead_factor"]
        struct.weighs_spawns = self.edition == "analyzer"
        struct.wall_follows_stack = self.edition == "blog"
        struct.has_corner = _CORNER in self.weights
        with np.errstate(all="ignore"):  # a decay far above 1 overflows, and then plays badly
            self._write_areas(struct, width, height)
            self._write_hollows(struct, width, height)
        terms = {
            "heights": tengstrand.HEIGHTS,
            "hollows": tengstrand.HOLLOWS,
            "areas": tengstrand.AREAS,
            "spawn_risk": tengstrand.SPAWN_RISK,
        }
        return Scorer(tengstrand.score, struct, terms, dead=struct.dead)

    def _altitude(self, y: NDArray[np.int64]) -> NDArray[np.float64]:
        altitude = self.weights["altitude"]
        return altitude - y * (altitude - 1) / _ALTITUDE_ROWS

    def _write_areas(self, struct: Any, width: int, height: int) -> None:
        from tetrisai.kernels.tengstrand import AREA_SHAPE, CORNER, FLOOR_STRIDE

        tables, levels = self._tables, height + 1
        struct.height_costs[:levels] = tables["height"][height::-1]
        # The sides of an area are one further apart than it is wide. None spans the board.
        by_distance = np.array([0.0, *tables["area_width"][:width], 0.0])
        by_distance[CORNER] = self.weight(_CORNER)
        by_depth = np.array([tables["area_height"][:levels], tables["level_height"][:levels]]).T
        floor, top, distance, level = np.ogrid[:levels, :levels, : width + 2, :2]
        areas = by_depth[np.maximum(top - floor, 0), level] * self._altitude(height - top)
        entries = floor * FLOOR_STRIDE + np.ravel_multi_index((top, distance, level), AREA_SHAPE)
        struct.column_costs[entries] = struct.height_costs[floor] + by_distance[distance] * areas

    def _write_hollows(self, struct: Any, width: int, height: int) -> None:
        from tetrisai.kernels.layout import PIECE_CELLS
        from tetrisai.kernels.tengstrand import DEPTHS, ROWS

        factors = self._tables["hollow"][width:0:-1]
        struct.cover_factors[:width] = factors
        struct.row_costs[:height] = width * self._altitude(height - 1 - np.arange(height))

        # A discount is a product of factors: those of a hole's row and of the rows up to its roof.
        powers = np.cumprod([max(map(abs, factors))] * max(height, *DEPTHS)).clip(1e-300, 1e200)
        greatest = np.array([powers[depth - 1 :].max() for depth in DEPTHS])
        units = np.ceil(greatest / greatest[0] * _DISCOUNT_UNITS)
        struct.discount_units = np.diff(units, prepend=0)
        costs = struct.row_costs[:height]
        struct.least_row_cost = (costs - abs(costs) * greatest[0]).min()
        dearest = np.maximum.accumulate(abs(struct.row_costs[:ROWS]))[PIECE_CELLS - 1 :]
        struct.unit_worth[: len(dearest)] = dearest * greatest[0] / _DISCOUNT_UNITS
