"""How a parameter's values are put on an axis, be they numbers, switches or choices."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core import formatting
from experiments.report.style import Spec, axis_for, distinct_labels

_MOST_NUMBERED = 6


class ValueAxis:
    """Numbers stand where they are, and other values side by side, in the order given."""

    def __init__(self, values: Iterable[Any], *, log: bool) -> None:
        self._values, self._log = pd.Series(list(values), dtype=object).dropna().unique(), log
        self.is_numeric = not any(isinstance(v, str | bool | np.bool_) for v in self._values)

    def places(self, values: Iterable[Any]) -> NDArray[np.float64]:
        if self.is_numeric:
            return np.array(list(values), float)
        places = {value: place for place, value in enumerate(self._values)}
        return np.array([places.get(value, np.nan) for value in values], float)

    @property
    def spec(self) -> Spec:
        places = self.places(self._values)
        ticks = {"tickvals": places.tolist(), "ticktext": value_labels(self._values)}
        if not self.is_numeric:
            return ticks | {"range": [-0.5, len(places) - 0.5]}
        # A short run of whole numbers would otherwise get ticks between them.
        is_short_run = not (places % 1).any() and np.ptp(places) < _MOST_NUMBERED
        return ticks if is_short_run else axis_for(pd.Series(places), log=self._log)


def value_labels(values: Iterable[Any]) -> list[str]:
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    short = [f"{value:.4g}" if isinstance(value, float) else None for value in plain]
    if None in short or len(set(short)) < len(short):
        return distinct_labels(map(formatting.weight, plain), 16)
    return distinct_labels(short, 16)
