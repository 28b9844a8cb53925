"""Draws up a standing as the tables that are stored and shown."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG_COLUMNS, Findings
from experiments.core.problem import Noise
from experiments.stats.models import noise_of
from experiments.stats.noise import ERROR_RATE, TAIL, NoiseModel
from experiments.study.responses import parameter_tables, searched_values
from experiments.study.standing import Standing
from experiments.study.verdict import confirmed_gain, judge

_CONFIRMED = ["confirmed_score", "confirmed_low", "confirmed_high"]
_SCORE = ["score", "low", "high"]
_STANDING = ["estimator", "status", "difference", "difference_low", "difference_high", *_CONFIRMED]
_ELO = ["elo", "elo_low", "elo_high"]


def draw_up(latest: Standing, failures: Mapping[str, Mapping[str, Any]]) -> Findings:
    """`failures` has, by digest, what is shown of each candidate that has failed."""
    latest = latest.without(failures)
    standing = latest.whole()
    plan, counts = standing.plan, standing.plan.problem.counts
    failed = _failed(standing, failures)
    table = _candidates(plan, standing) if standing.races else pd.DataFrame()
    # An axis of the first stage that searches a parameter stands for it in all.
    axes = {axis.name: axis for stage in reversed(latest.stages) for axis in stage.plan.axes}
    order = dict.fromkeys(axis.name for stage in latest.stages for axis in stage.plan.axes)
    candidates = table.reindex(columns=[*_SCORE, *counts, *_STANDING, "digest"])
    if len(failed):
        candidates = pd.concat([candidates, failed])
    if len(candidates):
        candidates[counts[0]] = candidates[counts[0]].fillna(0).round().astype(int)
    values = searched_values([axes[name] for name in order], standing, candidates.index)
    if Noise.FLOW in plan.problem.metric.estimators.values():
        candidates[FLAG_COLUMNS] = table.reindex(candidates.index, columns=FLAG_COLUMNS).eq(True)
    if plan.problem.metric.elo:
        candidates[_ELO] = candidates[["score", "low", "high"]].map(formatting.elo).to_numpy()
    candidates = candidates.join(values).rename_axis("name").reset_index()
    parameters, responses = parameter_tables(latest, table)
    history = _led_by(
        ["step", "stage", "candidates", counts[0], "leader", *_SCORE],
        pd.DataFrame(list(standing.history)),
    )
    if plan.then:
        history["search"] = history.reindex(columns=["search"]).fillna(1).astype(int)
        first_in = {
            s.name_in_run(name): s.number for s in latest.stages[::-1] for name in s.players
        }
        candidates["search"] = candidates["name"].map(first_in)
    curves = pd.concat(standing.curves, ignore_index=True) if standing.curves else pd.DataFrame()
    return Findings(
        candidates=candidates,
        history=history,
        parameters=parameters,
        responses=responses,
        curves=_led_by(["name", "step"], curves),
        players={name: standing.players[name] for name in (BASELINE, *table.index, *failed.index)},
        verdict=judge(plan, standing, table, tuple(failed.index)) if standing.finished else None,
    )


def _candidates(plan: Plan, standing: Standing) -> pd.DataFrame:
    """Estimates and all that is shown, by name: the leader, the survivors, and then the rest."""
    noise = noise_of(plan.problem.metric)
    raced = pd.concat(standing.races)
    raced = noise.ranked(raced[~raced.index.duplicated(keep="last")])
    raced = raced.iloc[np.lexsort((raced["dropped"], raced.index != standing.leader))]
    families = [raced.assign(status=_statuses(raced, standing, noise))]
    if sampled := (*standing.means, *standing.generations):
        families.append(noise.ranked(pd.concat(sampled)).assign(status="sample"))

    baseline = raced.loc[[BASELINE]]
    table = pd.concat(_compared(family, baseline, noise) for family in families)
    if confirmation := standing.confirmation:
        confirmed = noise.intervals(confirmation.table, confirmation.tail)
        table[_CONFIRMED] = confirmed.reindex(table.index).to_numpy()
        table["confirmed_heavy_tail"] = confirmation.table["heavy_tail"]
    table["digest"] = [standing.players[name].digest for name in table.index]
    return table


def _failed(standing: Standing, failures: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    rows = {
        name: {**failures[player.digest], "status": "failed", "digest": player.digest}
        for name, player in standing.players.items()
        if player.digest in failures
    }
    return pd.DataFrame(list(rows.values()), list(rows))


def _compared(family: pd.DataFrame, baseline: pd.DataFrame, noise: NoiseModel) -> pd.DataFrame:
    rivals = family.drop(index=BASELINE, errors="ignore")
    corrected = noise.differences(rivals, baseline, TAIL / max(len(rivals), 1))  # Bonferroni
    return pd.concat(
        [
            family.drop(columns="score"),
            noise.intervals(family),
            corrected.reindex(family.index, fill_value=0.0),
        ],
        axis=1,
    )


def _statuses(raced: pd.DataFrame, standing: Standing, noise: NoiseModel) -> pd.Series:
    """For estimates that start with the leader's."""
    status = raced["dropped"].map({True: "dropped", False: "racing"})
    if standing.finished:
        survivors = raced[~raced["dropped"]]
        risk = ERROR_RATE / max(len(raced) - 1, 1)
        behind = noise.gains(survivors, raced.iloc[:1], risk)["high"] < 0
        status[survivors.index] = np.where(behind, "behind", "contender")
        if BASELINE in behind.index and (gain := confirmed_gain(standing, noise)):
            otherwise = "ahead" if gain.high < 0 else "contender"
            status[BASELINE] = "behind" if gain.proven else otherwise
    status = status.mask(raced["disqualified"], "disqualified")
    return status.mask(status.index == standing.leader, "leader")


def _led_by(columns: list[str], table: pd.DataFrame) -> pd.DataFrame:
    return table.reindex(columns=list(dict.fromkeys([*columns, *table.columns])))
