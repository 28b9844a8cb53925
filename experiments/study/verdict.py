"""The decision of a finished study, and its wording."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG_COLUMNS, HEAVY_TAIL, Verdict
from experiments.core.problem import BAD_LUCK, Metric, Noise
from experiments.stats.comparisons import blocks_to_settle, gains, loses_far_more
from experiments.stats.estimates import FEWEST_BLOCKS
from experiments.study.standing import Standing

_MOST_NAMED = 3


class Gain(NamedTuple):
    gain: float
    low: float
    high: float
    by_losing: bool

    @property
    def proven(self) -> bool:
        return self.low > 0 and not self.by_losing


def confirmed_gain(standing: Standing, metric: Metric) -> Gain | None:
    """The leader's gain on fresh seeds, which exact scores do not need; None if it has none."""
    proof = pd.concat(standing.races) if metric.exact else standing.confirmed
    if proof is None or standing.leader == BASELINE:
        return None
    leader, baseline = (proof.loc[[name]].tail(1) for name in (standing.leader, BASELINE))
    gain, low, high = map(float, gains(leader, baseline, metric).to_numpy()[0])
    return Gain(gain, low, high, bool(leader["disqualified"].item()))


def judge(plan: Plan, standing: Standing, table: pd.DataFrame, failed: tuple[str, ...]) -> Verdict:
    """`table` has the estimates, scores and status of each that has not `failed`, best first."""
    metric, leader = plan.problem.metric, str(table.index[0])
    gain = confirmed_gain(standing, metric)
    significant = gain is not None and gain.proven
    contenders = tuple(table.index[table["status"] == "contender"])
    more_work = _more_work(plan, standing, table, gain)

    if metric.exact:
        text = _exactly(table, leader, gain, metric)
    elif standing.confirmed is None:
        text = f"The baseline scores {_score(table, BASELINE, metric)}."
    elif gain is None:
        score = _score(table, BASELINE, metric, "confirmed_")
        text = f"Nothing beat the baseline, which on fresh seeds scores {score}."
    else:
        text = _comparison(table, leader, gain, metric)

    sequel = _survival(table, metric)
    if heavy := _heavy_finalists(table, leader):
        sequel.append(f"a heavy tail may flatter {_names(heavy)}")
    if contenders:
        closeness = "tied with" if metric.exact else "cannot be told from"
        sequel.append(f"{_names(contenders)} {closeness} the leader")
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
        gain=gain.gain if gain else None,
        gain_low=gain.low if gain else None,
        gain_high=gain.high if gain else None,
        contenders=contenders,
        more_work=more_work,
        notes=(*standing.notes, *_notes(plan, table)),
    )


def _comparison(table: pd.DataFrame, leader: str, gain: Gain, metric: Metric) -> str:
    ours, theirs = (_figure(table, name, "confirmed_") for name in (leader, BASELINE))
    scores = f"{ours} against {theirs} {metric.label} on fresh seeds"
    if math.isfinite(gain.gain) and (math.isfinite(gain.low) or math.isfinite(gain.high)):
        span = formatting.interval(gain.low, gain.high, signed=True)
        scores += f", a gain of {formatting.number(gain.gain)} (95% interval {span})"
    elif gain.low > 0:
        scores += f", a gain of at least {formatting.number(gain.low)} (at 95%)"
    if metric.elo:
        scores += f"; it stands at {_elo(table, leader, 'confirmed_')}"
    if gain.proven:
        return f"'{leader}' beats the baseline: {scores}."
    flaw = ", but loses far more often" if gain.by_losing else ""
    return f"Nothing beat the baseline: the leader, '{leader}', scores {scores}{flaw}."


def _exactly(table: pd.DataFrame, leader: str, gain: Gain | None, metric: Metric) -> str:
    ours, theirs = (_figure(table, name) for name in (leader, BASELINE))
    if gain and gain.proven:
        scores = f"exactly {ours} against {theirs} {metric.label}"
        return f"'{leader}' beats the baseline: {scores}, a gain of {formatting.exact(gain.gain)}."
    subject = "Nothing beat the baseline, which" if len(table) > 1 else "The baseline"
    return f"{subject} scores exactly {theirs} {metric.label}."


def _more_work(
    plan: Plan, standing: Standing, table: pd.DataFrame, gain: Gain | None
) -> int | None:
    """What would decide between the baseline and its closest rival, where that is open."""
    rivals = table[(table["status"] == "contender") & (table["score"] != table["score"].iloc[0])]
    if (metric := plan.problem.metric).exact:
        return None
    if gain and gain.low <= 0 <= gain.high and standing.confirmed is not None:
        blocks = blocks_to_settle(standing.confirmed.iloc[:1], standing.confirmed.iloc[1:], metric)
    elif gain is None and len(rivals):
        blocks = blocks_to_settle(table.iloc[:1], rivals.iloc[:1], metric)
    else:
        return None
    return math.ceil(blocks) * plan.problem.block_size if blocks else None


def _survival(table: pd.DataFrame, metric: Metric) -> list[str]:
    """A clause that says so, if survival would count and every candidate survived."""
    if len(table) == 1 or metric.exact or metric.paired:
        return []
    if Noise.MEAN not in metric.estimators.values() and not table["denominator"].any():
        return ["no candidate lost a game, so survival cannot separate them"]
    if metric.losses and table["games"].any() and not table[metric.losses].any():
        return ["every game reached its cap, so survival cannot separate the candidates"]
    return []


def _heavy_finalists(table: pd.DataFrame, leader: str) -> tuple[str, ...]:
    """Those that are flagged in the blocks that the verdict's figures come from."""
    flags = table.get("confirmed_heavy_tail", table["heavy_tail"])
    return tuple(name for name in dict.fromkeys((leader, BASELINE)) if flags[name])


def _notes(plan: Plan, table: pd.DataFrame) -> list[str]:
    raced, metric = table[table["status"] != "sample"], plan.problem.metric
    notes = [*plan.problem.remarks, *(_of_losing(raced, metric) if metric.losing_pays else ())]
    if plan.pilot:
        chosen = raced["estimator"].value_counts().items()
        choices = (f"{name} for {formatting.count(count, 'candidates')}" for name, count in chosen)
        notes.append(f"Pilot blocks chose the estimator: {', '.join(choices)}.")
    if BAD_LUCK in raced:
        notes.append("Scores from many blocks and losses are corrected for the luck of the draw.")
    flagged = raced.filter(FLAG_COLUMNS).eq(True).any(axis=1)
    if flagged.any():
        notes.append(f"Heavy tail: {_names(tuple(raced.index[flagged]))}. {HEAVY_TAIL}")
    if metric.paired and raced["blocks"].nunique() > 1:
        notes.append("Scores from more or fewer seeds had other luck: go by the differences.")
    twins = raced.index[raced["signature"] == raced["signature"][BASELINE]].drop(BASELINE)
    if len(twins) and raced["blocks"][BASELINE] >= FEWEST_BLOCKS:  # fewer may tie by chance
        notes.append(f"{_names(tuple(twins))} tied with the baseline in every block.")
    if (raced["freedom"] == 0).any() and not metric.exact:
        notes.append("One block shows nothing of its spread: play more for an interval.")
    return notes


def _of_losing(table: pd.DataFrame, metric: Metric) -> Iterator[str]:
    cause = f"Losing improves this score ({metric.label})"
    if len(reckless := table.index[table["disqualified"]]):
        names = _names(tuple(reckless))
        yield f"{cause}, so losing far more often than the baseline rules out {names}."
    safest = table.iloc[[int((table[metric.losses] / (table["denominator"] + 1)).argmin())]]
    if loses_far_more(table.loc[[BASELINE]], safest, metric).item():
        yield f"{cause}, and the baseline loses far more often than '{safest.index[0]}'."


def _figure(table: pd.DataFrame, name: str, prefix: str = "") -> str:
    score, low, high = _interval(table, name, prefix)
    return formatting.score(score, low, high).replace(">", "more than")


def _score(table: pd.DataFrame, name: str, metric: Metric, prefix: str = "") -> str:
    score, low, high = _interval(table, name, prefix)
    doubt = f"95% interval {formatting.interval(low, high)}"
    if math.isinf(score):
        doubt = "no game was lost"
    elo = f", or {_elo(table, name, prefix)}" if metric.elo else ""
    return f"{_figure(table, name, prefix)} {metric.label} ({doubt}){elo}"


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
