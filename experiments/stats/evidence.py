"""What a run's tables show of each parameter: what its best value gains, and how surely.

It is worked out when a run is loaded, so that the runs of every release have it.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE, GAIN, PROVEN, TOGETHER, UNPROVEN, WORSE, Verdict
from experiments.core.problem import Metric

_COLUMNS = ["use", "candidate", *GAIN, "evidence", "room_for_gain", "room_for_harm"]


def with_evidence(
    parameters: pd.DataFrame,
    candidates: pd.DataFrame,
    responses: pd.DataFrame,
    verdict: Verdict | None,
    metric: Metric,
    mixed: Collection[str],  # the candidates that changed more than their parameters
    starts: Mapping[int, str],  # the candidate that each later stage set out from
    gain_over: Callable[[str, str], tuple[float, ...]],  # of one candidate over another
) -> pd.DataFrame:
    """`parameters` with these columns more. Gains are in the score's unit; above 0 is better.

    `use` is the value in the player to use. `candidate` is the one that played `best`, where that
    is not the baseline's value. `evidence` is its own, and so are `gain`, `gain_low` and
    `gain_high`, if it changed nothing else. In a later stage, that stage's start is the baseline.
    `room_for_gain` and `room_for_harm` are how far the response rises above, and falls below, its
    score at the baseline's value.
    """
    if parameters.empty:
        return parameters
    # A live run's tables are written one by one, so they may be of different moments.
    if not {"name", *parameters["name"]} <= set(candidates):
        return parameters.reindex(columns=[*parameters, *_COLUMNS])
    candidates = candidates.set_index("name")
    merits = _merits(candidates, metric)
    headroom = merits.iloc[0] - merits.get(BASELINE, math.nan)
    rows = []
    for _, stage in parameters.groupby(_stage_of(parameters), sort=False):
        number = _stage_of(stage)[0]
        players = _players_of_best(stage, candidates[_stage_of(candidates) == number])
        origin, values = starts.get(number, BASELINE), candidates[stage["name"]]
        tested = set(filter(None, players))
        joint = {n for n in tested if n in mixed or _changes(values, n, origin) > 1}
        gains = {n: _gain_of(n, origin, candidates, verdict, metric, gain_over) for n in tested}
        points = responses[_stage_of(responses) == number]
        curves = dict(list(points.groupby("parameter"))) if len(points) else {}
        for name, start, player in zip(stage["name"], stage["baseline"], players, strict=True):
            row: dict[str, Any] = {"use": candidates[name][verdict.best] if verdict else math.nan}
            if player:
                row |= gains[player]
                if player in joint:
                    row |= dict.fromkeys(GAIN, math.nan) | {"evidence": row["evidence"] + TOGETHER}
            if name in curves:
                row |= _room(curves[name], start, headroom, metric)
            rows.append(row)
    found = pd.DataFrame(rows, parameters.index, _COLUMNS)
    if any(row["use"] is None for row in rows):  # a choice, which pandas would take for a gap
        found["use"] = pd.Series([row["use"] for row in rows], found.index, dtype=object)
    return parameters.join(found)


def _stage_of(table: pd.DataFrame) -> Any:
    """Each row's stage. They come in order, and only a run with several has the column."""
    return table["search"].to_numpy() if "search" in table else np.ones(len(table), int)


def _gain_of(
    name: str,
    origin: str,
    candidates: pd.DataFrame,
    verdict: Verdict | None,
    metric: Metric,
    gain_over: Callable[[str, str], tuple[float, ...]],
) -> dict[str, Any]:
    """Only the leader is tested on fresh seeds, against the baseline. No other gain is proven."""
    if origin != BASELINE:
        (gain, low, high), verdict = gain_over(name, origin), None
    elif verdict and name == verdict.leader and verdict.gain_low is not None:
        gain, low, high = np.array([getattr(verdict, key) for key in GAIN], float)
    else:
        gain, low, high = (candidates[f"difference{end}"][name] for end in ("", "_low", "_high"))
        if not metric.higher_is_better:
            gain, low, high = 0 - gain, 0 - high, 0 - low
    certain = metric.exact and low > 0 and candidates["status"][name] != "disqualified"
    proven = certain or (verdict and verdict.significant and name == verdict.best)
    evidence = PROVEN if proven else WORSE if high < 0 else UNPROVEN
    return {
        "candidate": name,
        "gain": gain,
        "gain_low": low,
        "gain_high": high,
        "evidence": evidence,
    }


def _players_of_best(parameters: pd.DataFrame, candidates: pd.DataFrame) -> list[str | None]:
    """The candidate that played all the best values, or else the one that played each alone."""
    values = candidates[parameters["name"]]
    at_best, at_start = (_equal(values, parameters[column]) for column in ("best", "baseline"))
    together, alone = at_best.all(axis=1), (~at_start).sum(axis=1) == 1
    players = []
    for column in range(len(parameters)):
        played = (together if together.any() else alone & at_best[:, column]) & ~at_start[:, column]
        players.append(str(candidates.index[played.argmax()]) if played.any() else None)
    return players


def _changes(values: pd.DataFrame, name: str, origin: str) -> int:
    return int((~_equal(values.loc[[name]], values.loc[origin])).sum())  # type: ignore[arg-type]


def _equal(values: pd.DataFrame, wanted: pd.Series) -> Any:
    """A candidate with another evaluator lacks some parameters, and may still be the best."""
    both_lack = values.isna().to_numpy() & wanted.isna().to_numpy()
    return (values.to_numpy(object) == wanted.to_numpy(object)) | both_lack


def _merits(rows: pd.DataFrame, metric: Metric) -> "pd.Series[float]":
    """Scores signed so that more is better. An infinite one counts as the most that is known."""
    known = rows["score"].mask(unbounded := np.isinf(rows["score"]), rows["low"])
    return known.mask(unbounded, known.max()) * (1 if metric.higher_is_better else -1)


def _room(curve: pd.DataFrame, start: Any, headroom: float, metric: Metric) -> dict[str, float]:
    """No parameter has more room for gain than the leader has over the baseline: `headroom`."""
    curve = curve.dropna(subset="score")
    merits, here = _merits(curve, metric), (curve["value"] == start).to_numpy()
    if here.any():
        reference = merits[here].iloc[0]
    elif len(curve) and isinstance(start, float):
        reference = np.interp(start, curve["value"].to_numpy(float), merits)
    else:
        return {}
    gain = min(merits.max() - reference, max(headroom, 0))
    return {"room_for_gain": gain, "room_for_harm": reference - merits.min()}
