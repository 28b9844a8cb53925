"""The decision of a finished study, and its wording."""

import math
from collections.abc import Collection, Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG_COLUMNS, HEAVY_TAIL, Verdict
from experiments.core.pairs import PENTANOMIAL
from experiments.core.problem import BAD_LUCK, Metric
from experiments.stats.noise import ERROR_RATE, FEWEST_BLOCKS, NoiseModel
from experiments.stats.pentanomial import normalised
from experiments.study.scores import columns_of
from experiments.study.standing import Gain, Standing

_MOST_NAMED = 3
_SEED_IGNORED = (
    "No score changed with the seed, so the verdict is about this one outcome. If there is chance "
    "in it, take that from the seed."
)
_ALL_LEVEL = "Every pair of games ended level. Do the weights reach the players, and the seed too?"
_TELLING_PAIRS = 16


def contender_risk(raced: pd.DataFrame) -> float:
    """The chance of error in calling one of these worse than the leader, by Bonferroni."""
    return ERROR_RATE / max(len(raced) - 1, 1)


def judge(standing: Standing, table: pd.DataFrame, failed: tuple[str, ...]) -> Verdict:
    """`table` has the estimates, scores and status of each that has not `failed`, best first."""
    metric, gain, leader = standing.noise.metric, standing.gain, standing.leader
    raced = table[table["status"] != "sample"]
    contenders = tuple(raced.index[raced["status"] == "contender"])
    more_work = gain.more_work if gain else _work_to_part(standing, raced)
    final = raced if standing.confirmed is None else standing.confirmed
    if gain and standing.plan.is_self_play:
        text = _of_match(final, leader, gain, standing.stage.plan)
    elif gain:
        text = _comparison(final, leader, gain, metric, _fresh(standing))
    elif leader != BASELINE:
        more_work = standing.plan.finalists * standing.plan.confirm_work(0).most
        text = f"This run cannot tell '{leader}' from the baseline: it had no time to test it."
    else:
        untested = len(failed) + len(table) - len(raced)
        text = f"{_lead_of_baseline(raced, untested, metric)} {_score(standing, final)}."

    if standing.plan.constraints:
        text += "".join(_of_limits(standing, final, name) for name in _finalists(final, leader))

    sequel = standing.noise.blind_spots(table) if len(table) > 1 else []
    if withheld := [n for n in dict.fromkeys((leader, BASELINE)) if final["heavy_tail"][n]]:
        sequel.append(f"only bounds can be given for {_names(withheld)}")
    if others := [name for name in contenders if name != BASELINE]:
        closeness = "tied with" if metric.exact else "cannot be told from"
        sequel.append(f"{_names(others)} {closeness} the leader")
    if len(outside := raced.index[raced["status"] == "infeasible"].difference([BASELINE], False)):
        sequel.append(f"{_names(outside)} broke a limit")
    if failed:
        sequel.append(f"{_names(failed)} failed")
    if gain and gain.low <= 0 < gain.gain and standing.plan.problem.calling.instances.tests:
        sequel.append("more test instances may settle it")
    if more_work:  # rounded up, so that a budget which is raised by that much is enough
        unit = 10 ** max(len(str(more_work)) - 2, 0)
        work = standing.plan.amount(math.ceil(more_work / unit) * unit)
        sequel.append(f"about {work} more would settle it")
    if clauses := "; ".join(sequel):
        text += f" {formatting.sentence(clauses)}."
    return Verdict(
        best=leader if gain and gain.proven else BASELINE,
        leader=leader,
        significant=bool(gain and gain.proven),
        text=text,
        gain=gain.gain if gain and not math.isnan(gain.gain) else None,
        gain_low=gain.low if gain else None,
        gain_high=gain.high if gain else None,
        contenders=contenders,
        more_work=more_work,
        budget=standing.stage.budget or None,
        notes=(*_notes(standing, raced), *_notes_of_match(standing, pd.concat([raced, final]))),
        sprt=gain and gain.sprt,
    )


def _lead_of_baseline(raced: pd.DataFrame, untested: int, metric: Metric) -> str:
    """Failed candidates and an optimiser's samples are `untested`, and might have beaten it."""
    if len(raced) == 1:
        return "The baseline"
    if raced["excess"].any():
        return "Nothing within the limits was shown to beat the baseline, which"
    if (raced["status"] == "contender").any() and not metric.exact:
        return "This run cannot tell if anything beats the baseline, which leads, and"
    return f"{'No tested rival' if untested else 'Nothing'} beat the baseline, which"


def _comparison(final: pd.DataFrame, leader: str, gain: Gain, metric: Metric, fresh: str) -> str:
    scores = f"{_figure(final, leader)} against {_figure(final, BASELINE)}{_unit(metric)}"
    scores = f"exactly {scores}" if metric.exact else f"{scores} on {fresh}"
    if metric.exact:
        scores += f", a gain of {formatting.exact(gain.gain)}"
    elif math.isclose(gain.low, gain.high):
        scores += f", a gain of {formatting.number(gain.gain)} on every seed"
    elif math.isfinite(gain.gain) and (math.isfinite(gain.low) or math.isfinite(gain.high)):
        span = formatting.interval(gain.low, gain.high, signed=True)
        scores += f", a gain of {formatting.number(gain.gain)} (95% interval {span})"
    elif gain.low > 0:
        scores += f", a gain of at least {formatting.number(gain.low)} (at 95%)"
    if metric.elo:
        scores += f"; it stands at {_elo(final, leader)}"
    if gain.proven:
        how = "" if gain.low > 0 else " by meeting the limits"
        return f"'{leader}' beats the baseline{how}: {scores}."
    if not gain.meets:
        return f"The leader, '{leader}', is no winner: it scores {scores}."
    if gain.by_losing or gain.high < 0:
        flaw = ", but loses far more often" if gain.by_losing else ""
        return f"The leader, '{leader}', is worse than the baseline: it scores {scores}{flaw}."
    if metric.exact:
        return f"'{leader}' ties with the baseline: it scores {scores}."
    return f"This run cannot tell '{leader}' from the baseline: it scores {scores}."


def _of_match(final: pd.DataFrame, leader: str, gain: Gain, plan: Plan) -> str:
    """Against the baseline itself, the leader's Elo is its gain."""
    elo, low, high = (formatting.elo_text(0.5 + each) for each in gain[:3])
    counts = final.loc[[leader], PENTANOMIAL].to_numpy(float)
    scores = f"{elo} Elo (95% interval {low} to {high})"
    if math.isfinite(nelo := normalised(np.array(0.5 + gain.gain), counts).item()):
        scores += f", or {formatting.exact(round(nelo), signed=True)} normalised,"
    scores += f" in {formatting.count(2 * final['denominator'][leader], 'games')} on fresh seeds"
    if gain.sprt:
        findings = {"H1": "passes the SPRT", "H0": "fails the SPRT", None: "leaves the SPRT open"}
        finding = findings[gain.sprt.decision] + " and beats the baseline" * gain.proven
        limit = "duration" if plan.duration < math.inf else plan.measure.key_of("confirm_budget")
        sequel = f" Raise `{limit}` for it to go on." * (gain.sprt.decision is None)
        return f"'{leader}' {finding}: {scores}.{sequel}"
    if gain.proven:
        return f"'{leader}' beats the baseline: {scores}."
    if gain.high < 0:
        return f"The leader, '{leader}', is worse than the baseline: {scores}."
    return f"This run cannot tell '{leader}' from the baseline: {scores}."


def _notes_of_match(standing: Standing, measured: pd.DataFrame) -> Iterator[str]:
    if causes := standing.uncharged:
        failed = f"{formatting.count(len(causes), 'pairings')} failed, with no side at fault"
        yield f"{failed}: {causes[0].splitlines()[0].removesuffix(':')}"
    if standing.replaced:
        pairs = formatting.count(standing.replaced, "pairs of games")
        yield f"A failure ended {pairs}: see run.log. Intervals allow for any result of those."
    rivals = measured.drop(index=BASELINE).reindex(columns=PENTANOMIAL)
    counts = rivals[rivals.sum(axis=1) >= _TELLING_PAIRS].to_numpy(float)
    if len(counts) and (np.count_nonzero(counts, axis=1) == 1).all():
        yield _ALL_LEVEL if counts[:, 2].all() else _SEED_IGNORED


def _fresh(standing: Standing) -> str:
    """What the confirmation was on."""
    if (tests := standing.plan.problem.calling.instances.tests) and standing.confirmed is not None:
        played = min(tests, standing.confirmed["denominator"].max())
        return formatting.count(played, "unseen instances")
    return "fresh seeds"


def _finalists(final: pd.DataFrame, leader: str) -> list[str]:
    """The baseline's limits matter if it leads, or may not meet them."""
    return list(dict.fromkeys([leader, *[BASELINE] * (not final["meets"][BASELINE])]))


def _of_limits(standing: Standing, final: pd.DataFrame, name: str) -> str:
    figures = []
    for _, sides in groupby(standing.plan.constraints, lambda each: each.metric.name):
        metric = (limits := list(sides))[0].metric
        score, low, high = (float(final[each][name]) for each in columns_of(metric))
        figure = formatting.score(score, low, high).replace(">", "more than")
        doubt = f" ({formatting.interval(low, high)})" * (low < high and math.isfinite(score))
        wanted = " and ".join(map(str, limits))
        figures.append(f"{metric.label} is {figure}{doubt}, and must be {wanted}")
    finding = "breaks" if final["breaks"][name] else "is not shown to meet"
    finding = "meets" if final["meets"][name] else finding
    subject = "The baseline" if name == BASELINE else f"'{name}'"
    return f" {subject} {finding} the limits: {'; '.join(figures)}."


def _work_to_part(standing: Standing, raced: pd.DataFrame) -> int | None:
    """What would tell a leading baseline from its closest rival, if their gap is as it looks."""
    rivals = raced[(raced["status"] == "contender") & (raced["score"] != raced["score"].iloc[0])]
    if rivals.empty:
        return None
    pair = pd.concat([raced[:1], rivals[:1]])
    growth = standing.noise.growth_to_settle(pair, contender_risk(raced))
    work = pair[standing.plan.problem.unit].sum()
    return math.ceil((growth - 1) * work) if 1 < growth < math.inf else None


def _notes(standing: Standing, raced: pd.DataFrame) -> Iterator[str]:
    plan, metric, gain = standing.plan, standing.noise.metric, standing.gain
    yield from (*dict.fromkeys(standing.notes), *plan.problem.wording.remarks)
    if metric.losing_pays:
        yield from _of_losing(raced, standing.noise)
    if plan.pilot:
        chosen = raced["estimator"].value_counts().items()
        choices = (f"{name} for {formatting.count(count, 'candidates')}" for name, count in chosen)
        yield f"Pilot blocks chose the estimator: {', '.join(choices)}."
    if large := int((standing.tally.weights < 1).sum()):
        scaled = f"Scores on {formatting.count(large, 'large instances')} are scaled down"
        yield f"{scaled} to the size of a typical one's, so that they do not decide alone."
    if cut := standing.tally.cut:
        stopped = f"The time limits stopped {formatting.count(cut, 'calls')}"
        others = ", and has no other score that could meet `require`" * bool(plan.constraints)
        yield f"{stopped}. Such a call scores twice its limit{others}."
    if BAD_LUCK in raced:
        yield "Scores from many blocks and losses are corrected for the luck of the draw."
    if len(flagged := raced.index[raced.filter(FLAG_COLUMNS).eq(True).any(axis=1)]):
        yield f"Bounds only: {_names(flagged)}. {HEAVY_TAIL}"
    if "values" in raced and all(len(each) > 1 and not np.ptp(each) for each in raced["values"]):
        yield _SEED_IGNORED
    elif "values" in raced and raced["blocks"].nunique() > 1:
        yield "Scores from more or fewer seeds had other luck: go by the differences."
    twins = raced.index[raced["signature"] == raced["signature"][BASELINE]].drop(BASELINE)
    if len(twins) and raced["blocks"][BASELINE] >= FEWEST_BLOCKS:  # fewer may tie by chance
        yield f"{_names(twins)} tied with the baseline in every block."
    if (raced["freedom"] == 0).any() and not metric.exact:
        yield "One block shows nothing of its spread: play more for an interval."
    # A baseline that is kept may be one that the search was not allowed to try.
    bounded = plan.axes if plan.is_optimised and not (gain and gain.proven) else ()
    if outside := ", ".join(axis.name for axis in bounded if not axis.holds(axis.baseline)):
        note = f"The baseline lies outside the search's bounds of {outside}."
        yield f"{note} leader.yaml has the best within."
    if gain and (calls := raced.get("confirmed_denominator", pd.Series()).min()) < metric.fewest:
        limit = f"The confirmation was limited to {calls:.0f} calls each"
        yield f"{limit}. It takes {metric.fewest} to allow for rare outcomes."


def _of_losing(table: pd.DataFrame, noise: NoiseModel) -> Iterator[str]:
    cause = f"Losing improves this score ({noise.metric.label})"
    if len(reckless := table.index[table["disqualified"]]):
        yield f"{cause}, so losing far more often than the baseline rules out {_names(reckless)}."
    safest = table.iloc[[int((table[noise.metric.losses] / (table["denominator"] + 1)).argmin())]]
    if noise.loses_far_more(table.loc[[BASELINE]], safest).item():
        yield f"{cause}, and the baseline loses far more often than '{safest.index[0]}'."


def _unit(metric: Metric) -> str:
    return "" if metric.label == "score" else f" {metric.label}"


def _figure(final: pd.DataFrame, name: str) -> str:
    return formatting.score(*_interval(final, name)).replace(">", "more than")


def _score(standing: Standing, final: pd.DataFrame) -> str:
    """What is said of a leading baseline."""
    metric, (score, low, high) = standing.noise.metric, _interval(final, BASELINE)
    figure = _figure(final, BASELINE) + _unit(metric)
    if metric.exact or low == high == 0.5:
        return f"scores exactly {figure}"
    doubt = f"95% interval {formatting.interval(low, high)}"
    if not math.isfinite(score):
        doubt = "at 95%" if math.isnan(score) else "no game was lost"
    elo = f", or {_elo(final, BASELINE)}" if metric.elo else ""
    where = f"on {_fresh(standing)} " * (standing.confirmed is not None)
    return f"{where}scores {figure} ({doubt}){elo}"


def _elo(final: pd.DataFrame, name: str) -> str:
    score, low, high = map(formatting.elo_text, _interval(final, name))
    return f"{score} Elo against the opponent ({low} to {high})"


def _interval(final: pd.DataFrame, name: str) -> list[float]:
    return [float(final[column][name]) for column in ("score", "low", "high")]


def _names(names: Collection[str]) -> str:
    shown = ["the baseline" if name == BASELINE else f"'{name}'" for name in names][:_MOST_NAMED]
    if len(names) > _MOST_NAMED:
        shown.append(formatting.count(len(names) - _MOST_NAMED, "others"))
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
