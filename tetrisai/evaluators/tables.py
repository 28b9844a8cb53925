"""An evaluator that sums table entries, one table for each feature of the board.

Its tables are fitted by `learn`, for one size of board, so that their sum is the logarithm of the
risk of losing.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tetrisai.errors import InputError, KeyPath, match_name
from tetrisai.evaluators.base import Evaluator, Scorer
from tetrisai.evaluators.folding import FOLDED_FEATURES, fold
from tetrisai.inputs import as_board_size

UNIT = 2.0**-11  # the equity of an entry of 1
WIDTHS = range(4, 17)  # a row's pattern has an entry for each way to fill it
UNITS = 32  # of the hidden layer, as in the kernel
_LAYER_WIDTH = 12  # at most, since inputs take 32 times the room of entries
_INPUTS = "_inputs"  # after a feature's name, in a file of arrays
_FOLDED_WIDTHS = range(7, 13)  # with a run of six steps, and few enough patterns
_FOLDED_HEIGHT = 30  # three heights make one index of 15 bits

Axes = tuple[range, ...]


def _upto(greatest: int) -> range:
    return range(greatest + 1)


def _within(reach: int) -> range:
    return range(-reach, reach + 1)


def feature_axes(width: int, height: int) -> dict[str, Axes]:
    """Each table's places, and then the ranges that its quantities are clipped to."""
    shared, edge, patterns = range(1), range(2), range(1 << width)
    return {  # in the kernel's order
        "height": (range(width), _upto(height)),
        "step": (range(width - 1), _within(height)),
        "two_steps": (range(width - 2), *[_within(8)] * 2),
        "four_steps": (range(width - 4), *[_within(3)] * 4),
        "five_steps": (range(width - 5), *[_within(2)] * 5),
        "six_steps": (range(width - 6), *[_within(2)] * 6),
        "column_top": (edge, _upto(63), _within(2), _within(2)),
        "row_fill": (range(height), _upto(width), _upto(3)),
        "row_pattern": (shared, _upto(1), _upto(1), patterns),
        "row_openings": (shared, _upto(2), _upto(2), patterns),
        "row_pair": (shared, _upto(4), _upto(1), _upto(1), patterns),
        "row_cover": (shared, _upto(15), _upto(3), _upto(width)),
        "first_hole": (shared, range(1, 5), patterns),
        "top_rows": (range(4), patterns),
        "stack": (shared, _upto(height), _upto(height)),
        "fits": (shared, *[_upto(2)] * 6),
        "losing_pieces": (shared, _upto(7)),
    }


FEATURES = tuple(feature_axes(10, 10))


def shape_of(axes: Axes) -> tuple[int, ...]:
    return tuple(map(len, axes))


@dataclass(frozen=True, eq=False)
class Tables(Evaluator):
    kind = "tables"

    size: tuple[int, int] = field(kw_only=True)
    tables: Mapping[str, NDArray[np.int16]] = field(kw_only=True)  # by feature
    # To the hidden layer, for some of those features: a last axis more, by unit.
    inputs: Mapping[str, NDArray[np.int16]] = field(kw_only=True, default_factory=dict)

    def proper_name(self, given: object, key: KeyPath = ()) -> str:
        raise InputError("tables have no named weights: fit them with the search 'learn'", key)

    @property
    def usual_size(self) -> tuple[int, int]:
        return self.size

    def check_board(self, width: int, height: int) -> None:
        if (width, height) != self.size:
            raise InputError(
                f"the tables of '{self.name}' cover only a board of {self.size[0]}x{self.size[1]}, "
                f"not {width}x{height}; the search 'learn' fits tables for another size"
            )

    def settings(self) -> dict[str, Any]:
        return {"board": f"{self.size[0]}x{self.size[1]}", **super().settings()}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {**self.tables, **{name + _INPUTS: each for name, each in self.inputs.items()}}

    @classmethod
    def from_settings(
        cls, name: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> Self:
        size = as_board_size(settings.get("board"), ("board",))
        check_width(size[0], any(name.endswith(_INPUTS) for name in arrays))
        if not arrays:
            raise InputError("name the file that holds the tables", ("arrays",))
        shapes = {feature: shape_of(axes) for feature, axes in feature_axes(*size).items()}
        shapes |= {each + _INPUTS: (*shapes[each], UNITS) for each in FEATURES}
        for given, entries in arrays.items():
            shape = shapes[match_name(given, shapes, "table", ("arrays",))]
            if given not in shapes or entries.shape != shape or entries.dtype != np.int16:
                reason = f"the table '{given}' must hold 16-bit integers in the shape {shape}"
                raise InputError(reason, ("arrays",))
            if (feature := given.removesuffix(_INPUTS)) not in arrays:
                raise InputError(f"'{given}' needs the table '{feature}'", ("arrays",))
        tables = {feature: arrays[feature] for feature in FEATURES if feature in arrays}
        inputs = {each: arrays[each + _INPUTS] for each in tables if each + _INPUTS in arrays}
        return cls(name, size=size, tables=tables, inputs=inputs)

    def scorer(self, width: int, height: int) -> Scorer:
        from tetrisai.kernels import hidden_layer, layout, table_lookups, tables

        struct = table_lookups.Tables(layout.word_for(width, height))
        struct.unit = UNIT
        end = _write(struct, table_lookups.PLAIN, self.tables, 1)
        if folded := self._folded():
            _write(struct, table_lookups.FOLDED, folded, end)
        struct.folds = bool(folded)
        terms = {feature: FEATURES.index(feature) for feature in self.tables}
        for feature, inputs in self.inputs.items():
            start, rows = (
                struct.starts[table_lookups.PLAIN, terms[feature]],
                inputs.reshape(-1, UNITS),
            )
            struct.inputs[start : start + len(rows)] = rows
            struct.has_inputs[terms[feature]] = struct.has_layer = True
            terms["hidden_layer"] = hidden_layer.HIDDEN_LAYER
        return Scorer(tables.score, struct, terms, is_log_risk=True)

    def _folded(self) -> Mapping[str, NDArray[np.int16]]:
        """Fewer tables with the same sum, or none if they would be large or overflow."""
        width, height = self.size
        if (
            len(self.tables) < len(FEATURES)
            or self.inputs
            or width not in _FOLDED_WIDTHS
            or height > _FOLDED_HEIGHT
        ):
            return {}
        folded = fold({feature: table.astype(np.int32) for feature, table in self.tables.items()})
        if any(abs(table).max() > np.iinfo(np.int16).max for table in folded.values()):
            return {}
        return {feature: table.astype(np.int16) for feature, table in folded.items()}


def _write(struct: Any, form: int, tables: Mapping[str, NDArray[np.int16]], start: int) -> int:
    """Put the tables among the scorer's entries from `start` on, and return where they end."""
    for feature, table in tables.items():
        number = (*FEATURES, *FOLDED_FEATURES).index(feature)
        struct.entries[start : start + table.size] = table.ravel()
        struct.starts[form, number] = start
        struct.place_strides[number] = math.prod(table.shape[1:])
        start += table.size
    return start


def check_width(width: int, has_layer: bool = False) -> None:
    if width not in WIDTHS:
        raise InputError(f"tables cover boards of up to {WIDTHS[-1]} columns, not {width}")
    if has_layer and width > _LAYER_WIDTH:
        raise InputError(
            f"a hidden_layer covers boards of up to {_LAYER_WIDTH} columns, not {width}"
        )


@dataclass(frozen=True)
class Recipe:
    """How tables are fitted."""

    backups: int = 4_000_000
    features: tuple[str, ...] = FEATURES
    first_rate: float = 0.2
    last_rate: float = 0.005
    discount: float = 0.02
    tilt: float = 1.15
    hidden_layer: bool = False
    layer_from: int = 100_000

    def has_layer_at(self, backups: int) -> bool:
        """Tables learn to survive first, or every board may look lost, which then comes true."""
        return self.hidden_layer and backups >= min(self.layer_from, self.backups // 3)

    def rate_at(self, backups: int) -> float:
        """It falls geometrically, and is rounded, as processors differ in a power's last bit."""
        share = min(backups / self.backups, 1.0)
        return float(f"{self.first_rate * (self.last_rate / self.first_rate) ** share:.4g}")
