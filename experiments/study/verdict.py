"""The decision of a finished study, and its wording."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG_COLUMNS, HEAVY_TAIL, Verdict
from experiments.core.problem import BAD_LUCK, Metric, Noise
from experiments.stats.losing import loses_far_more
from experiments.stats.models import noise_of
from experiments.stats.noise import FEWEST_BLOCKS, NoiseModel
from experiments.study.standing import Gain, Standing

_MOST_NAMED = 3
_SEED_IGNORED = (
    "No score changed with the seed, so the verdict is about this one outcome. If there is chance "
    "in it, take that from the seed."
)


def confirmed_gain(standing: Standing, noise: NoiseModel) -> Gain | None:
    """The leader's gain on fresh seeds, which exact scores do not need; None if it has none."""
    if not noise.metric.exact or standing.leader == BASELINE:
        return standing.confirmation.gain if standing.confirmation else None
    raced = pd.concat(standing.races)
    leader, baseline = (raced.loc[[name]].tail(1) for name in (standing.leader, BASELINE))
    gain, low, high = noise.gains(leader, baseline).to_numpy()[0].tolist()
    return Gain(gain, low, high, bool(leader["disqualified"].item()))


def judge(plan: Plan, standing: Standing, table: pd.DataFrame, failed: tuple[str, ...]) -> Verdict:
    """`table` has the estimates, scores and status of each that has not `failed`, best first."""
    metric, leader = plan.problem.metric, str(table.index[0])
    gain = confirmed_gain(standing, noise_of(metric))
    significant = gain is not None and gain.proven
    contenders = tuple(table.index[table["status"] == "contender"])
    more_work = _more_work(plan, standing, table)

    if metric.exact:
        text = _exactly(table, leader, gain, metric)
    elif standing.confirmation is None:
        text = f"The baseline scores {_score(table, BASELINE, metric)}."
    elif gain is None:
        score = _score(table, BASELINE, metric, "confirmed_")
        lead = "This run cannot tell if anything beats" if contenders else "Nothing beat"
        text = f"{lead} the baseline, which leads, and on fresh seeds scores {score}."
    else:
        text = _comparison(table, leader, gain, metric)

    sequel = _survival(table, metric)
    if withheld := _withheld_finalists(table, leader):
        sequel.append(f"only bounds can be given for {_names(withheld)}")
    if others := tuple(name for name in contenders if name != BASELINE or gain is None):
        closeness = "tied with" if metric.exact else "cannot be told from"
        sequel.append(f"{_names(others)} {closeness} the leader")
    if failed:
        sequel.append(f"{_names(failed)} failed")
    if more_work:
        work = formatting.count(float(f"{more_work:.2g}"), plan.problem.unit)
        sequel.append(f"about {work} more would settle it")
    if sequel:
        text += " " + _sentence(sequel)
    return Verdict(
        best=leader if significant else BASELINE,
        leader=leader,
        significant=significant,
        text=text,
        gain=gain.gain if gain and not math.isnan(gain.gain) else None,
        gain_low=gain.low if gain else None,
        gain_high=gain.high if gain else None,
        contenders=contenders,
        more_work=more_work,
        notes=(
            *standing.notes,
            *_notes(plan, table),
            *_outside_bounds(standing, significant),
            *_brevity(standing),
        ),
    )


def _comparison(table: pd.DataFrame, leader: str, gain: Gain, metric: Metric) -> str:
    ours, theirs = (_figure(table, name, "confirmed_") for name in (leader, BASELINE))
    scores = f"{ours} against {theirs}{_unit(metric)} on fresh seeds"
    if math.isclose(gain.low, gain.high):
        scores += f", a gain of {formatting.number(gain.gain)} on every seed"
    elif math.isfinite(gain.gain) and (math.isfinite(gain.low) or math.isfinite(gain.high)):
        span = formatting.interval(gain.low, gain.high, signed=True)
        scores += f", a gain of {formatting.number(gain.gain)} (95% interval {span})"
    elif gain.low > 0:
        scores += f", a gain of at least {formatting.number(gain.low)} (at 95%)"
    if metric.elo:
        scores += f"; it stands at {_elo(table, leader, 'confirmed_')}"
    if gain.proven:
        return f"'{leader}' beats the baseline: {scores}."
    if gain.by_losing or gain.high < 0:
        flaw = ", but loses far more often" if gain.by_losing else ""
        return f"The leader, '{leader}', is worse than the baseline: it scores {scores}{flaw}."
    return f"This run cannot tell '{leader}' from the baseline: it scores {scores}."


def _exactly(table: pd.DataFrame, leader: str, gain: Gain | None, metric: Metric) -> str:
    ours, theirs = (_figure(table, name) for name in (leader, BASELINE))
    if gain and gain.proven:
        scores = f"exactly {ours} against {theirs} {metric.label}"
        return f"'{leader}' beats the baseline: {scores}, a gain of {formatting.exact(gain.gain)}."
    subject = "Nothing beat the baseline, which" if len(table) > 1 else "The baseline"
    return f"{subject} scores exactly {theirs} {metric.label}."


def _more_work(plan: Plan, standing: Standing, table: pd.DataFrame) -> int | None:
    """What would decide between the baseline and its closest rival, where that is open."""
    if standing.confirmation and standing.confirmation.gain:
        return standing.confirmation.more_work
    rivals = table[(table["status"] == "contender") & (table["score"] != table["score"].iloc[0])]
    pair = pd.concat([table[:1], rivals[:1]])
    growth = noise_of(plan.problem.metric).growth_to_settle(pair) if len(rivals) else math.inf
    if not 1 < growth < math.inf:
        return None
    return math.ceil((growth - 1) * int(pair["blocks"].sum())) * plan.problem.block_size


def _survival(table: pd.DataFrame, metric: Metric) -> list[str]:
    """A clause that says so, if survival would count and every candidate survived."""
    if len(table) == 1 or metric.exact or metric.paired:
        return []
    if Noise.MEAN not in metric.estimators.values() and not table["denominator"].any():
        return ["no candidate lost a game, so survival cannot separate them"]
    if metric.losses and table["games"].any() and not table[metric.losses].any():
        return ["every game reached its cap, so survival cannot separate the candidates"]
    return []


def _withheld_finalists(table: pd.DataFrame, leader: str) -> tuple[str, ...]:
    """Those that are flagged in the blocks that the verdict's figures come from."""
    flags = table.get("confirmed_heavy_tail", table["heavy_tail"])
    return tuple(name for name in dict.fromkeys((leader, BASELINE)) if flags[name])


def _notes(plan: Plan, table: pd.DataFrame) -> list[str]:
    raced, metric = table[table["status"] != "sample"], plan.problem.metric
    notes = [
        *plan.problem.wording.remarks,
        *(_of_losing(raced, metric) if metric.losing_pays else ()),
    ]
    if plan.pilot:
        chosen = raced["estimator"].value_counts().items()
        choices = (f"{name} for {formatting.count(count, 'candidates')}" for name, count in chosen)
        notes.append(f"Pilot blocks chose the estimator: {', '.join(choices)}.")
    if BAD_LUCK in raced:
        notes.append("Scores from many blocks and losses are corrected for the luck of the draw.")
    flagged = raced.filter(FLAG_COLUMNS).eq(True).any(axis=1)
    if flagged.any():
        notes.append(f"Bounds only: {_names(tuple(raced.index[flagged]))}. {HEAVY_TAIL}")
    if "values" in raced and all(len(each) > 1 and not np.ptp(each) for each in raced["values"]):
        notes.append(_SEED_IGNORED)
    elif "values" in raced and raced["blocks"].nunique() > 1:
        notes.append("Scores from more or fewer seeds had other luck: go by the differences.")
    twins = raced.index[raced["signature"] == raced["signature"][BASELINE]].drop(BASELINE)
    if len(twins) and raced["blocks"][BASELINE] >= FEWEST_BLOCKS:  # fewer may tie by chance
        notes.append(f"{_names(tuple(twins))} tied with the baseline in every block.")
    if (raced["freedom"] == 0).any() and not metric.exact:
        notes.append("One block shows nothing of its spread: play more for an interval.")
    return notes


def _outside_bounds(standing: Standing, significant: bool) -> list[str]:
    """A baseline that is kept may be one that the search was not allowed to try."""
    axes = standing.plan.axes if standing.plan.is_optimised and not significant else ()
    outside = tuple(axis.name for axis in axes if not axis.holds(axis.baseline))
    note = "The baseline lies outside the search's bounds of {}. leader.yaml has the best within."
    return [note.format(", ".join(outside))] if outside else []


def _brevity(standing: Standing) -> list[str]:
    fewest, confirmation = noise_of(standing.plan.problem.metric).fewest, standing.confirmation
    if (
        not (confirmation and confirmation.gain)
        or (calls := confirmation.table["denominator"].min()) >= fewest
    ):
        return []
    limit = f"The confirmation was limited to {calls:.0f} calls each"
    return [f"{limit}. It takes {fewest} to allow for rare outcomes."]


def _of_losing(table: pd.DataFrame, metric: Metric) -> Iterator[str]:
    cause = f"Losing improves this score ({metric.label})"
    if len(reckless := table.index[table["disqualified"]]):
        names = _names(tuple(reckless))
        yield f"{cause}, so losing far more often than the baseline rules out {names}."
    safest = table.iloc[[int((table[metric.losses] / (table["denominator"] + 1)).argmin())]]
    if loses_far_more(table.loc[[BASELINE]], safest, metric).item():
        yield f"{cause}, and the baseline loses far more often than '{safest.index[0]}'."


def _unit(metric: Metric) -> str:
    return "" if metric.label == "score" else f" {metric.label}"


def _figure(table: pd.DataFrame, name: str, prefix: str = "") -> str:
    score, low, high = _interval(table, name, prefix)
    if math.isnan(score):
        return (
            f"at least {formatting.number(low)}"
            if math.isinf(high)
            else formatting.interval(low, high)
        )
    return formatting.score(score, low, high).replace(">", "more than")


def _score(table: pd.DataFrame, name: str, metric: Metric, prefix: str = "") -> str:
    score, low, high = _interval(table, name, prefix)
    doubt = f"95% interval {formatting.interval(low, high)}"
    if math.isinf(score):
        doubt = "no game was lost"
    elif math.isnan(score):
        doubt = "at 95%"
    elo = f", or {_elo(table, name, prefix)}" if metric.elo else ""
    return f"{_figure(table, name, prefix)}{_unit(metric)} ({doubt}){elo}"


def _elo(table: pd.DataFrame, name: str, prefix: str) -> str:
    score, low, high = map(formatting.elo_text, _interval(table, name, prefix))
    return f"{score} Elo against the opponent ({low} to {high})"


def _interval(table: pd.DataFrame, name: str, prefix: str) -> list[float]:
    return [float(table[prefix + column][name]) for column in ("score", "low", "high")]


def _names(names: tuple[str, ...]) -> str:
    shown = ["the baseline" if name == BASELINE else f"'{name}'" for name in names[:_MOST_NAMED]]
    if len(names) > _MOST_NAMED:
        shown.append(formatting.count(len(names) - _MOST_NAMED, "others"))
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _sentence(clauses: list[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."
