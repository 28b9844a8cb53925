"""A study of a finished one: why its winner wins, where else it does, and what it lacks."""

import logging
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.config.plan import Allowance, Plan
from experiments.core.abilities import Looks
from experiments.core.findings import BASELINE, GAIN, Explanation
from experiments.core.jobs import Failure, Look
from experiments.core.problem import Candidate
from experiments.core.seeds import draw_seed
from experiments.study.ablation import BREAKS, Ablation
from experiments.study.changes import Changes
from experiments.study.confirmation import compare
from experiments.study.measurer import Measurer
from experiments.study.requests import Probe, Remember, Steps
from experiments.study.standing import Standing
from tetrisai.errors import InputError

log = logging.getLogger(__name__)

_FURTHER_PLAYERS = 4  # the winner, which plays more, and the test of the simplest player
_NO_WINNER = {**dict.fromkeys(GAIN, 0.0), "significant": False, "verdict": "no winner"}


class Question(NamedTuple):
    """`games` are by their labels. Without a `budget` for each player, it suits the run's own."""

    games: Mapping[str, Plan]
    budget: int | None = None


def explain(run: Standing, question: Question, measurer: Measurer) -> Steps[None]:
    """`run` is that of the finished study. Without a winner, there is only advice to give."""
    plan, gain, simplest, work = measurer.plan, run.gain, None, 0
    best = run.players[run.leader if gain and gain.proven else BASELINE]
    rivals = {label: _carried(best, plan, game, label) for label, game in question.games.items()}
    tables = {"suggestions": (yield from _suggestions(plan, best))}
    if gain and (changes := Changes(plan, best)).groups:
        work = max(question.budget or _usual_work(run, changes), plan.problem.metric.fewest)
        ablation = Ablation(measurer, changes, gain, work)
        measurer.work_after = (2 * len(rivals) + _FURTHER_PLAYERS) * work
        table = yield from ablation.table()
        measurer.work_after = 2 * len(rivals) * work
        put_back, simplest, loss = yield from ablation.simplest(table)
        tables["ablation"] = table.assign(keep=~table["parameter"].isin(put_back))
        tables["simplest"] = pd.DataFrame([loss])
    rows = []
    for label, rival in rivals.items():
        measurer.work_after -= 2 * work
        found = (yield from _transfer(measurer, question.games[label], rival, work)) if work else {}
        rows.append({"game": label, **_NO_WINNER, **found})
    if rows:
        tables["transfer"] = pd.DataFrame(rows)
    measurer.standing.explanation = Explanation(tables, simplest)


def _usual_work(run: Standing, changes: Changes) -> int:
    """Half of the run's in all. In a short run that would be too little to show anything."""
    share = run.work_planned // 2 // (len(changes.groups) + _FURTHER_PLAYERS)
    return max(share, min(run.plan.candidate_budget, run.work_planned // 3))


def _suggestions(plan: Plan, player: Candidate) -> Steps[pd.DataFrame]:
    name = f"suggestions-{player.digest}"
    if not hasattr(plan.problem, "suggestions"):
        return pd.DataFrame()
    if (stored := (yield Remember(name, derived=False))) is None:
        job = Look(Looks.suggestions, (draw_seed(plan.seed, "suggestions", 0),))
        (found,) = yield Probe([(job, player)])
        if isinstance(found, Failure):
            log.warning("There is no advice, since the evaluator failed: %s", found.message)
            return pd.DataFrame()
        arrays = {"feature": np.array(list(found), str), "weight": np.array([*found.values()])}
        stored = yield Remember(name, arrays, derived=False)
        if found:  # since the rest may take minutes
            log.info("The evaluator lacks %s.", ", ".join(found))
    return pd.DataFrame(dict(stored))


def _carried(player: Candidate, home: Plan, game: Plan, label: str) -> Candidate:
    """With what the other game changes of the baseline, such as its rules or its depth."""
    old, new = home.problem.baseline, game.problem.baseline
    settings = {k: value for k, value in new.settings.items() if value != old.settings.get(k)}
    weights = {k: value for k, value in new.weights.items() if value != old.weights.get(k)}
    settings["weights"] = {**player.weights, **weights}
    player = replace(player, settings={**player.settings, **settings})
    try:
        game.problem.starting_from(player).candidate({})
    except InputError as error:
        raise InputError(f"the winner cannot play on {label}: {error}") from None
    return player


def _transfer(measurer: Measurer, game: Plan, rival: Candidate, work: int) -> Steps[dict[str, Any]]:
    measurer.move_to(game)
    finalists = {BASELINE: game.problem.baseline, "winner": rival}
    outcome = yield from compare(measurer, finalists, "transfer", Allowance(work, work))
    if not outcome:
        return {**dict.fromkeys(GAIN, math.nan), "verdict": "fails"}
    scores, gain = outcome
    verdicts = {
        "better": gain.proven,
        BREAKS: scores["breaks"].iloc[1],
        "worse": gain.high < 0 or gain.by_losing,
    }
    verdict = next((word for word, holds in verdicts.items() if holds), "cannot tell")
    row = {"verdict": verdict, "significant": gain.proven, **dict(zip(GAIN, gain, strict=False))}
    for prefix, name in {"": "winner", "baseline_": BASELINE}.items():
        row |= {prefix + column: scores[column][name] for column in ("score", "low", "high")}
    return row
