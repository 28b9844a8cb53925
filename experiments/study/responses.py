"""What a study says of each parameter: its response, its best value and its importance."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.abilities import Derives
from experiments.core.problem import Value
from experiments.search import settings
from experiments.search.axes import Axis
from experiments.stats.effects import main_effect
from experiments.study.standing import Stage, Standing

_RESPONSE = ["value", "score", "low", "high"]
_PARAMETERS = ["name", "baseline", "best", "log", "importance"]


def searched_values(
    axes: Iterable[Axis], plan: Plan, standing: Standing, names: pd.Index
) -> pd.DataFrame:
    """Each candidate's values; NaN where it has another evaluator, which lacks a weight."""
    problem = plan.problem
    deriving = problem if isinstance(problem, Derives) else None
    searched = [{axis.name for axis in stage.plan.axes} for stage in standing.stages]

    def value(axis: Axis, name: str) -> Value:
        player = standing.players[name]
        if not axis.setting and axis.name not in player.weights:
            if axis.name in problem.baseline.weights:
                return np.nan
            # The axis knows only the start of its own stage, whose other weights may differ.
            if deriving and axis.name not in searched[standing.entered_in[name] - 1]:
                return deriving.weights_in_force(player).get(axis.name, axis.baseline)
        return axis.value_in(player)

    weights = pd.DataFrame([standing.players[name].weights for name in names.tolist()], names)
    reals = weights.select_dtypes(float).dropna(axis=1)  # which need no look at each value

    def column(axis: Axis) -> pd.Series:
        if axis.is_smooth and axis.name in reals:
            return reals[axis.name]
        values = [value(axis, name) for name in names]
        return pd.Series(values, names, dtype=None if all(map(_is_plain, values)) else object)

    return pd.DataFrame({axis.name: column(axis) for axis in axes}, names)


def parameter_tables(standing: Standing, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `parameters` and `responses` of the findings, from the scores of all, best first."""
    parameters, responses = [], []
    table = standing.noise.comparable(table) if len(table) else table
    leaders = [*(stage.start for stage in standing.stages[1:]), standing.leader]
    for stage, leader in zip(standing.stages, leaders, strict=True):
        names = [
            n for n in table.index if n == stage.start or standing.entered_in[n] == stage.number
        ]
        if not (names and stage.history):
            continue
        own = table.loc[sorted(names, key=lambda name: name != leader)]
        values = searched_values(stage.plan.axes, stage.plan, standing, own.index)
        effects = _effects(stage, standing, own, values)
        spreads = {name: standing.noise.spread(effect) for name, effect in effects.items()}
        search = {"search": stage.number} if standing.plan.then else {}
        for axis in stage.plan.axes:
            name, is_alone = axis.name, isinstance(stage.plan.search, settings.OneAtATime)
            best = (effects[name]["value"] if is_alone else values[name]).iloc[0]
            importance = spreads.get(name, np.nan) / (sum(spreads.values()) or 1)
            row = (name, axis.baseline, best, axis.log, importance)
            parameters.append(dict(zip(_PARAMETERS, row, strict=True)) | search)
            if name in effects:
                points = sorted(effects[name].to_dict("records"), key=_order_of_values)
                responses += [{"parameter": name, **point, **search} for point in points]
    return (
        _table(parameters, _PARAMETERS, "baseline", "best"),
        _table(responses, ["parameter", *_RESPONSE], "value"),
    )


def _order_of_values(point: Mapping[Any, Any]) -> tuple[object, ...]:
    """Numbers first, by size, and then the other values by their names."""
    return (0, value) if isinstance(value := point["value"], Real) else (1, str(value))


def _table(rows: list[dict[Any, Any]], columns: list[str], *of_values: str) -> pd.DataFrame:
    """The columns `of_values` have floats, unless some of their values would not survive that."""
    table = pd.DataFrame(rows, columns=None if rows else columns)
    for name in of_values if rows else ():
        plain = [v.item() if isinstance(v := row[name], np.generic) else v for row in rows]
        are_floats = all(_is_plain(v) and not isinstance(v, bool | str) for v in plain)
        table[name] = pd.Series(plain, dtype=float if are_floats else object)
    return table


def _is_plain(value: Value) -> bool:
    """pandas would make None a NaN, and a float of a large whole number beside it."""
    return value is not None and not (isinstance(value, int) and abs(value) > 2**53)


def _effects(
    stage: Stage, standing: Standing, table: pd.DataFrame, values: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Each parameter's curve in a design. Where it was varied alone, that is the candidates'."""
    axes, noise, anchors = stage.plan.axes, standing.noise, stage.anchors
    match stage.plan.search:
        case settings.Sobol():
            return {str(n): main_effect(values[n], noise.outcomes(table), noise) for n in values}
        case settings.OneAtATime():
            anchors = dict.fromkeys(map(str, values), stage.plan.problem.baseline)
        case settings.Grid():  # a leading baseline may lie off the grid
            on_grid = values.isin({axis.name: axis.values() for axis in axes}).all(axis=1)
            anchors = dict.fromkeys(map(str, values), standing.players[str(on_grid.idxmax())])
    effects = {}
    for name, anchor in anchors.items():
        others = (axis for axis in axes if axis.name != name)
        same = [values[axis.name].to_numpy(object) == axis.value_in(anchor) for axis in others]
        in_line = np.all([~values.index.isin(stage.plan.starts), *same], axis=0)
        effects[name] = table[in_line].assign(value=values[name])[_RESPONSE]
    return effects
