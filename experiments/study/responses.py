"""What a study says of each parameter: its response, its best value and its importance."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate, Value
from experiments.search import settings
from experiments.search.axes import Axis
from experiments.stats.effects import main_effect, outcomes_of, spread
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

    return pd.DataFrame({axis.name: column(axis) for axis in axes}, names)


def parameter_tables(latest: Standing, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `parameters` and `responses` of the findings, from the scores of all, best first."""
    if latest.plan.problem.metric.paired and len(table):
        # Those that stopped early had the luck of fewer seeds, which their differences are free of.
        level = (
            table[["difference", "difference_low", "difference_high"]] + table["score"][BASELINE]
        )
        table = table.assign(**dict(zip(_RESPONSE[1:], level.to_numpy().T, strict=True)))
        table["numerator"] = table["score"] * table["denominator"]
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
    spreads = pd.Series(
        {name: spread(effect, plan.problem.metric) for name, effect in effects.items()}, dtype=float
    )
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
        curves = {name: effect.sort_values("value") for name, effect in effects.items()}
        tried = _column(value for curve in curves.values() for value in curve["value"])
        responses = pd.concat(curves, names=["parameter"]).reset_index(0).reset_index(drop=True)
        responses["value"] = tried
    return parameters, responses


def _column(values: Iterable[Any]) -> pd.Series:
    """Of floats, unless some of the values are switches or texts."""
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    return pd.Series(
        plain, dtype=object if any(isinstance(v, bool | str) for v in plain) else float
    )


def _effects(
    plan: Plan, standing: Standing, table: pd.DataFrame, values: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    if standing.generations:
        return _within_generations(standing, values)
    if isinstance(plan.search, settings.Sobol):
        outcomes = outcomes_of(table, plan.problem.metric)
        return {
            str(name): main_effect(values[name], outcomes, plan.problem.metric) for name in values
        }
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
    held = pd.Series({axis.name: axis.value_in(anchor) for axis in plan.axes}, dtype=object)
    return (values == held).drop(columns=name).all(axis=1)


def _within_generations(standing: Standing, values: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Main effects with each generation on its own scale, since weights and scores drift."""
    samples, metric = pd.concat(standing.generations), standing.plan.problem.metric
    sizes = [len(generation) for generation in standing.generations]
    generation = np.repeat(np.arange(len(sizes)), sizes)
    logs = pd.Series(np.concatenate([outcomes_of(each, metric) for each in standing.generations]))
    outcomes = logs.groupby(generation).rank(pct=True).to_numpy()
    drawn = values.loc[samples.index]
    ranges = [axis.name for axis in standing.plan.axes if not axis.listed]
    drawn[ranges] = drawn[ranges].groupby(generation).rank(pct=True)
    return {str(name): main_effect(drawn[name], outcomes, metric) for name in drawn}
