"""What a study says of each parameter: its response, its best value and its importance."""

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.problem import Candidate
from experiments.search import settings
from experiments.stats.effects import log_scores, main_effect, spread
from experiments.study.standing import Standing

_RESPONSE = ["value", "score", "low", "high"]
_PARAMETERS = ["name", "baseline", "best", "log", "importance"]


def parameter_tables(
    plan: Plan, standing: Standing, table: pd.DataFrame, values: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `parameters` and `responses` of the findings.

    `table` and `values` have the scores and the searched weights of each candidate, best first.
    """
    responses = pd.DataFrame(columns=["parameter", *_RESPONSE])
    if table.empty or not plan.axes:
        return pd.DataFrame(columns=_PARAMETERS), responses
    effects = _effects(plan, standing, table, values)
    best = values.iloc[0].copy()
    if isinstance(plan.search, settings.OneAtATime):
        best = pd.Series({name: effect["value"].iloc[0] for name, effect in effects.items()})
    spreads = pd.Series({name: spread(effect) for name, effect in effects.items()}, dtype=float)
    parameters = pd.DataFrame(
        {
            "name": values.columns,
            "baseline": [axis.baseline for axis in plan.axes],
            "best": best[values.columns].to_numpy(),
            "log": [axis.log for axis in plan.axes],
            "importance": (spreads / (spreads.sum() or 1)).reindex(values.columns).to_numpy(),
        }
    )
    if effects and not standing.generations:
        curves = {name: effect.sort_values("value") for name, effect in effects.items()}
        responses = pd.concat(curves, names=["parameter"]).reset_index(0).reset_index(drop=True)
    return parameters, responses


def _effects(
    plan: Plan, standing: Standing, table: pd.DataFrame, values: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    if standing.generations:
        return _within_generations(standing, values)
    if isinstance(plan.search, settings.Sobol):
        outcomes = log_scores(table)
        return {str(name): main_effect(np.asarray(values[name]), outcomes) for name in values}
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
    held = [anchor.weights.get(axis.name, axis.baseline) for axis in plan.axes]
    return (values == held).drop(columns=name).all(axis=1)


def _within_generations(standing: Standing, values: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Main effects with each generation on its own scale, since weights and scores drift."""
    samples = pd.concat(standing.generations)
    sizes = [len(generation) for generation in standing.generations]
    generation = np.repeat(np.arange(len(sizes)), sizes)
    logs = pd.Series(np.concatenate([log_scores(each) for each in standing.generations]))
    outcomes = logs.groupby(generation).rank(pct=True).to_numpy()
    places = values.loc[samples.index].groupby(generation).rank(pct=True)
    return {str(name): main_effect(np.asarray(places[name]), outcomes) for name in places}
