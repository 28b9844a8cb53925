"""What a study says of each parameter: its response, its best value and its importance."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.problem import Candidate, Value
from experiments.search import settings
from experiments.search.axes import Axis
from experiments.stats.effects import main_effect
from experiments.stats.models import noise_of
from experiments.study.standing import Standing

_RESPONSE = ["value", "score", "low", "high"]
_PARAMETERS = ["name", "baseline", "best", "log", "importance"]


def searched_values(axes: Sequence[Axis], standing: Standing, names: pd.Index) -> pd.DataFrame:
    """Each candidate's values; NaN where it has another evaluator, which lacks a weight."""
    listed, players = standing.plan.problem.baseline.weights, [standing.players[n] for n in names]

    def column(axis: Axis) -> list[Value]:
        needed = axis.name in listed and not axis.setting
        return [
            np.nan if needed and axis.name not in each.weights else axis.value_in(each)
            for each in players
        ]

    return pd.DataFrame({axis.name: _as_listed(column(axis), names) for axis in axes}, names)


def _as_listed(values: list[Value], names: pd.Index) -> pd.Series:
    """pandas would make None a NaN, and a float of a large whole number beside it."""
    return pd.Series(values, names, dtype=None if all(map(_is_plain, values)) else object)


def _is_plain(value: Value) -> bool:
    return value is not None and not (isinstance(value, int) and abs(value) > 2**53)


def parameter_tables(latest: Standing, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `parameters` and `responses` of the findings, from the scores of all, best first."""
    if len(table):
        table = noise_of(latest.plan.problem.metric).comparable(table)
    if latest.earlier is None and latest.plan.then is None:
        return _of_stage(latest, table)
    tables = []
    for stage in latest.stages:
        names = {stage.name_in_run(name): name for name in stage.players}
        own = table[table.index.isin(names)].rename(index=names) if stage.races else table.iloc[:0]
        own = own.iloc[np.argsort(own.index != stage.leader, kind="stable")]
        tables.append([each.assign(search=stage.number) for each in _of_stage(stage, own)])
    parameters, responses = (
        pd.concat([each for each in kind if len(each)] or kind, ignore_index=True)
        for kind in zip(*tables, strict=True)
    )
    return parameters, responses


def _of_stage(standing: Standing, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    plan = standing.plan
    values = searched_values(plan.axes, standing, table.index)
    responses = pd.DataFrame(columns=["parameter", *_RESPONSE])
    if table.empty or not plan.axes:
        return pd.DataFrame(columns=_PARAMETERS), responses
    effects = _effects(plan, standing, table, values)
    best = {name: values[name].iloc[0] for name in values}
    if isinstance(plan.search, settings.OneAtATime):
        best = {name: effect["value"].iloc[0] for name, effect in effects.items()}
    noise = noise_of(plan.problem.metric)
    spreads = pd.Series({name: noise.spread(each) for name, each in effects.items()}, dtype=float)
    parameters = pd.DataFrame(
        {
            "name": values.columns,
            "baseline": _column(axis.baseline for axis in plan.axes),
            "best": _column(best[name] for name in values),
            "log": [axis.log for axis in plan.axes],
            "importance": (spreads / (spreads.sum() or 1)).reindex(values.columns).to_numpy(),
        }
    )
    if effects and not standing.generations:
        curves = {name: _in_order(effect) for name, effect in effects.items()}
        tried = _column(value for curve in curves.values() for value in curve["value"])
        responses = pd.concat(curves, names=["parameter"]).reset_index(0).reset_index(drop=True)
        responses["value"] = tried
    return parameters, responses


def _in_order(effect: pd.DataFrame) -> pd.DataFrame:
    """Numbers first, by size, and then the other values by their names."""
    keys = [(0, v, "") if isinstance(v, Real) else (1, 0, str(v)) for v in effect["value"]]
    return effect.iloc[sorted(range(len(keys)), key=keys.__getitem__)]


def _column(values: Iterable[Any]) -> pd.Series:
    """Of floats, unless some of the values would not survive that."""
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    are_floats = all(_is_plain(v) and not isinstance(v, bool | str) for v in plain)
    return pd.Series(plain, dtype=float if are_floats else object)


def _effects(
    plan: Plan, standing: Standing, table: pd.DataFrame, values: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    if standing.generations:
        return _within_generations(standing, values)
    if isinstance(plan.search, settings.Sobol):
        noise = noise_of(plan.problem.metric)
        outcomes = noise.outcomes(table)
        return {str(name): main_effect(values[name], outcomes, noise) for name in values}
    anchors = standing.anchors
    if isinstance(plan.search, settings.Grid):  # a leading baseline may lie off the grid
        on_grid = values.isin({axis.name: axis.values() for axis in plan.axes}).all(axis=1)
        anchors = dict.fromkeys(anchors, standing.players[str(on_grid.idxmax())])
    return {
        name: table[_in_line(plan, values, name, anchor)].assign(value=values[name])[_RESPONSE]
        for name, anchor in anchors.items()
    }


def _in_line(plan: Plan, values: pd.DataFrame, name: str, anchor: Candidate) -> pd.Series:
    """Which candidates differ from `anchor` in no searched weight but `name`."""
    others = (axis for axis in plan.axes if axis.name != name)
    same = [values[axis.name].to_numpy(object) == axis.value_in(anchor) for axis in others]
    return pd.Series(np.all([np.ones(len(values)), *same], axis=0), values.index)


def _within_generations(standing: Standing, values: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Main effects with each generation on its own scale, since weights and scores drift."""
    samples, noise = pd.concat(standing.generations), noise_of(standing.plan.problem.metric)
    sizes = [len(generation) for generation in standing.generations]
    generation = np.repeat(np.arange(len(sizes)), sizes)
    logs = pd.Series(np.concatenate([noise.outcomes(each) for each in standing.generations]))
    outcomes = logs.groupby(generation).rank(pct=True).to_numpy()
    drawn = values.loc[samples.index]
    ranges = [axis.name for axis in standing.plan.axes if not axis.listed]
    drawn[ranges] = drawn[ranges].groupby(generation).rank(pct=True)
    return {str(name): main_effect(drawn[name], outcomes, noise) for name in drawn}
