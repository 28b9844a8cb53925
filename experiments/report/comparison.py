"""`experiments.compare`: runs side by side, and repeats of one experiment over their seeds."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments.core.findings import BASELINE
from experiments.core.problem import Metric
from experiments.report.listings import Cell, Table, elo_cell, gain_cell, score_cell, words
from experiments.report.markup import render
from experiments.report.plots import as_figure
from experiments.report.ranking import forest
from experiments.report.scores import measured, positions
from experiments.report.style import ACCENT, FAINT, Chart
from experiments.results import Results
from experiments.store.manifest import MANIFEST
from tetrisai.errors import InputError
from tetrisai.inputs import as_path, describe

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Source = Results | str | os.PathLike[str]

_SCORE = ("score", "low", "high")
_GAIN = ("gain", "gain_low", "gain_high")
_REPEATS = ["experiment", "seeds", "wins", "leader", "led", *_SCORE, *_GAIN]


def compare(*runs: Source | Iterable[Source] | Mapping[str, Source]) -> "Comparison":
    """Set runs of one game side by side.

    Give loaded runs, their folders, a folder that holds runs (as a job array leaves), a list of
    these, or a mapping from labels to runs.
    """
    found = list(_gather(runs))
    if not found:
        raise InputError("name at least one run to compare")
    for _, run in found:
        _check_comparable(found[0][1], run)
    return Comparison(_labelled(found))


class Comparison:
    """Runs of one game, as tables and a figure. Get one from `experiments.compare`."""

    def __init__(self, runs: Mapping[str, Results]) -> None:
        first = next(iter(runs.values()))
        self._title, self._metric = first.title, first.metric

        self.runs = pd.DataFrame([{"run": label, **_outcome(run)} for label, run in runs.items()])
        """A row for each run: its leader and its baseline, on fresh seeds if `confirmed`."""
        firsts = self.runs.groupby("seed")["run"].transform("first")
        self.runs["same_seed_as"] = firsts.where(firsts != self.runs["run"])
        self.repeats = _repeats(self.runs, list(runs.values()), self._metric)
        """A row for each experiment that was finished on several seeds: means over the seeds."""
        self.scores = pd.DataFrame({label: _scores(run) for label, run in runs.items()})
        """The score of each candidate (a row) in each run (a column)."""

    def plot(self) -> "Figure":
        """Each run's leader beside its baseline, with their intervals."""
        if not (chart := self._chart()):
            raise InputError("none of these runs has a score yet")
        return as_figure(chart)

    def _chart(self) -> Chart | None:
        leaders = self.runs.assign(name=self.runs["run"], group="Leader")
        baselines = leaders.assign(group="Baseline", **_columns_of(leaders, "baseline_"))
        rows = measured(pd.concat([leaders, baselines]).sort_index(kind="stable"))
        if rows.empty:
            return None
        note = f"Scores on fresh seeds, where a run has them. The game: {self._title}. "
        note = (note + self._caution).rstrip()
        groups = {"Leader": ACCENT, "Baseline": FAINT}
        return forest("Runs", note, rows, groups, self._metric, rows[:0], paired=True)

    def __repr__(self) -> str:
        tables = (self.runs[["run", "seed", "leader", "significant", *_SCORE]], self.repeats)
        texts = [table.to_string(index=False) for table in tables if not table.empty]
        return "\n\n".join([*texts, self._caution]).rstrip()

    @property
    def _caution(self) -> str:
        seeds = self.runs["seed"][self.runs["same_seed_as"].notna()].unique()
        if not len(seeds):
            return ""
        return (
            f"Runs that share a seed ({', '.join(map(str, seeds))}) played the same games, in "
            "their confirmations too, so they do not replicate each other. Give each its own seed."
        )

    def _repr_html_(self) -> str:
        return render("comparison.html", title=self._title, tables=self._tables())

    def _tables(self) -> list[Table]:
        runs = [
            {
                "Run": words(row["run"]),
                "Seed": Cell(str(row["seed"])),
                "Leader": words(row["leader"]),
                "Score": score_cell(row),
                "Elo": elo_cell(row, self._metric),
                "Baseline": score_cell(row, "baseline_"),
                "Gain": gain_cell(row["gain"], row["gain_low"], row["gain_high"]),
                "Verdict": words(_verdict(row)),
            }
            for row in self.runs.to_dict("records")
        ]
        repeats = [
            {
                "Experiment": words(row["experiment"]),
                "Significant wins": Cell(f"{row['wins']} of {row['seeds']} seeds"),
                "Commonest leader": words(f"{row['leader']} ({row['led']} of {row['seeds']})"),
                "Mean score": score_cell(row),
                "Mean gain": gain_cell(row["gain"], row["gain_low"], row["gain_high"]),
            }
            for row in self.repeats.to_dict("records")
        ]
        return [
            Table(runs, f"Scores are in {self._metric.label}, with 95% intervals. {self._caution}"),
            Table(repeats, "These intervals come from the spread between seeds."),
        ]


def side_by_side(runs: Mapping[str, Results]) -> tuple[Chart | None, list[Table]]:
    """The comparison of some runs of one game, as the parts of a page."""
    comparison = compare(runs)
    return comparison._chart(), comparison._tables()


def game_of(run: Results) -> dict[str, Any]:
    """What two runs must share for their scores to be compared."""
    return {**run.manifest.game, "metric": run.metric.name}


def _gather(source: object, label: str | None = None) -> Iterator[tuple[str | None, Results]]:
    if isinstance(source, Results):
        yield label, source
    elif isinstance(source, str | os.PathLike):
        folder = as_path(source)
        inner = [] if (folder / MANIFEST).exists() else folder.glob(f"*/{MANIFEST}")
        if not (runs := [Results.load(manifest.parent) for manifest in sorted(inner)]):
            yield label, Results.load(folder)
        for run in sorted(runs, key=lambda run: (run.name, run.manifest.seed)):
            yield label and f"{label}/{run.path.name}", run
    elif isinstance(source, Mapping):
        for key, each in source.items():
            yield from _gather(each, str(key))
    elif isinstance(source, Iterable) and not isinstance(source, pd.DataFrame | bytes):
        for each in source:
            yield from _gather(each, label)
    else:
        raise InputError(f"expected a run or its folder, not {type(source).__name__}")


def _labelled(found: list[tuple[str | None, Results]]) -> dict[str, Results]:
    """A run goes by its folder's name, or by its whole path where two would look alike."""
    short = [label or run.path.name for label, run in found]
    uses = Counter(short)
    return {
        label if uses[label] == 1 else str(run.path): run
        for label, (_, run) in zip(short, found, strict=True)
    }


def _check_comparable(first: Results, second: Results) -> None:
    ours, theirs = game_of(first), game_of(second)
    differences = [
        f"{key} is {describe(ours.get(key))} in one and {describe(theirs.get(key))} in the other"
        for key in {**ours, **theirs}
        if ours.get(key) != theirs.get(key) and key != "files"
    ]
    files, others = ours.get("files", {}), theirs.get("files", {})
    differences += [
        f"{name} differs" for name in files | others if files.get(name) != others.get(name)
    ]
    if differences:
        raise InputError(
            f"cannot compare {first.path} with {second.path}, because they score different games: "
            + "; ".join(differences[:4])
        )


def _outcome(run: Results) -> dict[str, Any]:
    verdict, rows = run.verdict, measured(run.candidates)
    leader, baseline = (
        next(iter(part.to_dict("records")), {})
        for part in (rows[:1], rows if rows.empty else rows[rows["name"] == BASELINE])
    )
    confirmed = not math.isnan(leader.get("confirmed_score", math.nan))
    prefix = "confirmed_" if confirmed else ""
    # Where the baseline itself leads, the search has gained nothing, exactly.
    no_gain = 0.0 if verdict and verdict.leader == BASELINE else math.nan
    gains = [getattr(verdict, key, None) for key in _GAIN]
    return {
        "seed": run.manifest.seed,
        "state": run.state,
        "leader": leader.get("name"),
        "significant": bool(verdict and verdict.significant),
        "confirmed": confirmed,
        **{key: leader.get(prefix + key, math.nan) for key in _SCORE},
        **{f"baseline_{key}": baseline.get(prefix + key, math.nan) for key in _SCORE},
        **{key: no_gain if gain is None else gain for key, gain in zip(_GAIN, gains, strict=True)},
        run.unit: run.progress.work_done,
    }


def _repeats(outcomes: pd.DataFrame, runs: list[Results], metric: Metric) -> pd.DataFrame:
    named = outcomes.assign(experiment=[run.name for run in runs], key=list(map(_experiment, runs)))
    # The same seed gives the same numbers, so a copy of a run is not a repeat.
    finished = named[named["state"] == "finished"].drop_duplicates(["key", "seed"])
    groups = (group for _, group in finished.groupby("key", sort=False) if len(group) > 1)
    return pd.DataFrame([_summary(group, metric) for group in groups], columns=_REPEATS)


def _experiment(run: Results) -> str:
    """What repeats have in common: all that decides the numbers, but for the seed."""
    identity = {key: value for key, value in run.manifest.identity.items() if key != "seed"}
    return json.dumps(
        [identity, run.config.get("measure"), run.config.get("search")], sort_keys=True
    )


def _summary(group: pd.DataFrame, metric: Metric) -> list[Any]:
    ((leader, led),) = Counter(group["leader"]).most_common(1)
    score, low, high = np.clip(_mean(positions(group)), *metric.bounds)
    if np.isinf(group["score"]).any():  # a mean of lower bounds is itself only a bound
        score = high = math.inf
    wins, gain = int(group["significant"].sum()), _mean(group["gain"].to_numpy(float))
    return [group["experiment"].iloc[0], len(group), wins, leader, led, score, low, high, *gain]


def _mean(values: Any) -> tuple[float, float, float]:
    """The mean and its 95% interval, by Student's t; NaN unless every value is finite."""
    if not np.isfinite(values).all():
        return math.nan, math.nan, math.nan
    mean = float(np.mean(values))
    margin = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return mean, mean - margin, mean + margin


def _scores(run: Results) -> "pd.Series[float]":
    rows = measured(run.candidates)
    return pd.Series(dtype=float) if rows.empty else rows.set_index("name")["score"]


def _columns_of(table: pd.DataFrame, prefix: str) -> dict[str, Any]:
    return {key: table[prefix + key] for key in _SCORE}


def _verdict(row: Mapping[Any, Any]) -> str:
    if row["state"] != "finished":
        return f"none yet ({row['state']})"
    verdict = "beats the baseline" if row["significant"] else "nothing beat the baseline"
    if isinstance(first := row["same_seed_as"], str):
        return f"{verdict}, on the same seed as {first}"
    return verdict
