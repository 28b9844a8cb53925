"""Draws up a standing as the tables that are stored and shown."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG_COLUMNS, Findings
from experiments.core.pairs import PENTANOMIAL
from experiments.core.problem import NAMED, Metric
from experiments.search.axes import Axis
from experiments.stats.noise import TAIL, NoiseModel
from experiments.stats.pentanomial import normalised
from experiments.study.responses import parameter_tables, searched_values
from experiments.study.scores import PARTS, by_merit, columns_of
from experiments.study.standing import Standing
from experiments.study.verdict import contender_risk, judge

_CONFIRMED = ["confirmed_score", "confirmed_low", "confirmed_high"]
_SCORE = ["score", "low", "high"]
_STANDING = ["estimator", "status", "difference", "difference_low", "difference_high", *_CONFIRMED]
_OF_SCORES = ["name", "column", "label", "better", "min", "max"]
_ELO = ["elo", "elo_low", "elo_high"]


def draw_up(standing: Standing) -> Findings:
    plan, counts, metric = standing.plan, standing.plan.problem.counts, standing.noise.metric
    failed = {
        name: {**standing.failures[player.digest], "status": "failed", "digest": player.digest}
        for name, player in standing.players.items()
        if standing.has_failed(name)
    }
    table = _candidates(standing) if standing.races else pd.DataFrame()
    candidates = table.reindex(columns=[*_SCORE, *counts, *_STANDING, "digest"])
    if failed:
        candidates = pd.concat([candidates, pd.DataFrame(list(failed.values()), list(failed))])
    if len(candidates):
        candidates[counts[0]] = candidates[counts[0]].fillna(0).round().astype(int)
    if standing.noise.may_withhold:
        candidates[FLAG_COLUMNS] = table.reindex(candidates.index, columns=FLAG_COLUMNS).eq(True)
    if metric.elo:
        candidates[_ELO] = candidates[_SCORE].map(formatting.elo).to_numpy()
        tallies = table.reindex(candidates.index, columns=PENTANOMIAL).to_numpy(float)
        candidates[[f"n{each}" for each in _ELO]] = normalised(
            candidates[_SCORE].to_numpy(float), tallies
        )
    axes: dict[str, Axis] = {}
    for axis in (axis for stage in standing.stages for axis in stage.plan.axes):
        axes.setdefault(axis.name, axis)  # that of the first stage to search it stands for all
    values = searched_values(axes.values(), plan, standing, candidates.index)
    candidates = candidates.join(values).rename_axis("name")
    scores, figures = _scores(standing, table, {"name", "search", "failure", *candidates})
    candidates = candidates.join(figures).reset_index()
    history = pd.DataFrame(step for stage in standing.stages for step in stage.history)
    if plan.then:
        history["search"] = [stage.number for stage in standing.stages for _ in stage.history]
        candidates["search"] = candidates["name"].map(standing.entered_in)
    curves = pd.concat(standing.curves, ignore_index=True) if standing.curves else pd.DataFrame()
    return Findings(
        candidates,
        _led_by(["step", "stage", "candidates", counts[0], "leader", *_SCORE], history),
        *parameter_tables(standing, table),
        _led_by(["name", "step"], curves),
        scores,
        standing.tally.table(standing.players[standing.leader]),
        players={name: standing.players[name] for name in (BASELINE, *table.index, *failed)},
        verdict=judge(standing, table, tuple(failed)) if standing.finished else None,
        explanation=standing.explanation,
    )


def _scores(
    standing: Standing, table: pd.DataFrame, taken: set[Hashable]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `scores` of the findings, and their columns of `candidates`. One alone needs neither."""
    plan, rows, names = standing.plan, [], dict[str, str]()
    tuned, *others = plan.problem.scores(standing.sums)
    others = [each for each in others if table.filter(columns_of(each)).notna().any(axis=None)]
    for metric in [tuned, *others] if len(table) and (others or plan.constraints) else ():
        column, own = metric.name, _SCORE if metric is tuned else columns_of(metric)
        if column != own[0]:
            while any(column + part in {*taken, *names.values()} for part in PARTS):
                column = f"score_{column}"  # a weight may have its name
            public = dict(zip(own, (column + part for part in PARTS), strict=True))
            names |= public
            if metric is not tuned:
                names |= {f"confirmed_{ours}": f"confirmed_{name}" for ours, name in public.items()}
        rows.append({"name": metric.name, "column": column, **_described(metric, plan)})
    return pd.DataFrame(rows, columns=_OF_SCORES), table.filter([*names]).rename(columns=names)


def _described(metric: Metric, plan: Plan) -> dict[str, object]:
    """Only a limit says which way a user's further score is good."""
    limits = [each for each in plan.constraints if each.metric.name == metric.name]
    facts: dict[str, object] = {"label": metric.label}
    facts |= {"min" if each.metric.higher_is_better else "max": each.bound for each in limits}
    if metric.numerator.startswith(NAMED):
        if len(limits) != 1:
            return facts
        metric = limits[0].metric
    return facts | {"better": "higher" if metric.higher_is_better else "lower"}


def _candidates(standing: Standing) -> pd.DataFrame:
    """Estimates and all that is shown, by name: the leader, the survivors, and then the rest."""
    noise = standing.noise
    raced = by_merit(standing.raced, noise)
    raced = raced.iloc[np.lexsort((raced["dropped"], raced.index != standing.leader))]
    families = [raced.assign(status=_statuses(raced, standing))]
    means = (
        mean for mean in standing.sound(standing.means.values()) if mean.index[0] not in raced.index
    )
    if sampled := (*means, *standing.generations):
        families.append(noise.ranked(pd.concat(sampled)).assign(status="sample"))

    baseline = raced.loc[[BASELINE]]
    table = pd.concat(_compared(family, baseline, noise) for family in families)
    if standing.confirmed is not None:
        table = table.join(standing.confirmed.add_prefix("confirmed_"))
    table["digest"] = [standing.players[name].digest for name in table.index]
    return table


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


def _statuses(raced: pd.DataFrame, standing: Standing) -> pd.Series:
    """For estimates that start with the leader's."""
    status = raced["dropped"].map({True: "dropped", False: "racing"})
    if standing.finished:
        survivors = raced[~raced["dropped"]]
        behind = standing.noise.gains(survivors, raced[:1], contender_risk(raced))["high"] < 0
        status[survivors.index] = np.where(behind, "behind", "contender")
        if BASELINE in behind.index and (gain := standing.gain):
            otherwise = "ahead" if gain.high < 0 else "contender"
            status[BASELINE] = "behind" if gain.proven else otherwise
    status = status.mask(raced["breaks"], "infeasible").mask(raced["disqualified"], "disqualified")
    return status.mask(status.index == standing.leader, "leader")


def _led_by(columns: list[str], table: pd.DataFrame) -> pd.DataFrame:
    return table.reindex(columns=list(dict.fromkeys([*columns, *table.columns])))
