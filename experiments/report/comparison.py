"""`experiments.compare`: runs side by side, and repeats of one experiment over their seeds."""

import json
import math
import os
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from experiments.core import formatting
from experiments.core.files import short_hash
from experiments.core.findings import BASELINE, GAIN
from experiments.core.problem import Metric
from experiments.presentation.cells import Cell, Estimate, Row, Table, words
from experiments.presentation.view import View
from experiments.report.charts import ACCENT, FAINT
from experiments.report.export import write_all
from experiments.report.interactive import as_figure
from experiments.report.markup import render
from experiments.report.ranking import Line, forest
from experiments.results import Results
from experiments.store.manifest import MANIFEST
from tetrisai.errors import InputError, shorten
from tetrisai.inputs import as_path

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Source = Results | str | os.PathLike[str]

_SCORE = ("score", "low", "high")
_MOST_OF_EACH = 50  # candidates
_REPEATS = ["experiment", "seeds", "wins", "leader", "led", *_SCORE, *GAIN]


def compare(*runs: Source | Iterable[Source] | Mapping[str, Source]) -> "Comparison":
    """Set runs side by side. They may differ in their board, rules or opponent.

    Give loaded runs, their folders, a folder that holds runs (as a job array leaves), a list of
    these, or a mapping from labels to runs.
    """
    if not (found := list(_gather(runs))):
        raise InputError("name at least one run to compare")
    for _, run in found:
        _check_comparable(found[0][1], run)
    # A run goes by its folder's name, or by its whole path where two would look alike.
    uses = Counter(label for label, _ in found)
    return Comparison({name if uses[name] == 1 else str(run.path): run for name, run in found})


class Comparison:
    """Runs with one kind of score, as tables and a figure. Get one from `experiments.compare`."""

    def __init__(self, runs: Mapping[str, Results]) -> None:
        first, views = next(iter(runs.values())), {k: View.of(run) for k, run in runs.items()}
        games, metric = _labels_of_games(runs), first.metric
        self._title = "; ".join(dict.fromkeys(run.title for run in runs.values()))
        rows, firsts, repeated = [], dict[object, str](), defaultdict[str, dict[int, Row]](dict)
        for label, run in runs.items():
            earlier = firsts.setdefault((run.manifest.seed, games[label]), label)
            same = {"same_seed_as": None if earlier == label else earlier}
            rows.append({"run": label, **_outcome(views[label]), **same, "game": games[label]})
            if run.verdict:  # the same seed gives the same numbers, so a copy is no repeat
                repeated[_experiment(run)].setdefault(run.manifest.seed, rows[-1])
        repeats = [
            _summary(runs[group[0]["run"]], group)
            for seeds in repeated.values()
            if len(group := list(seeds.values())) > 1
        ]

        self.runs = pd.DataFrame(rows)
        """A row for each run: its leader and its baseline, on fresh seeds if `confirmed`."""
        self.repeats = pd.DataFrame(repeats, columns=_REPEATS)
        """A row for each experiment that was finished on several seeds: means over the seeds."""
        self.scores = pd.DataFrame(
            {k: {e.name: e.score.value for e in view.candidates} for k, view in views.items()}
        )
        """The score of each candidate (a row) in each run (a column)."""

        shared = ", ".join(dict.fromkeys(str(row["seed"]) for row in rows if row["same_seed_as"]))
        self._caution = shared and (
            f"Runs that share a seed ({shared}) played the same games, in their confirmations too, "
            "so they do not replicate each other. Give each its own seed."
        )
        groups = {"Leader": ACCENT, "Baseline": FAINT}
        lines = [
            Line(row["run"], group, Estimate.of(row, column))
            for row in rows
            for group, column in zip(groups, ("score", "baseline_score"), strict=True)
        ]
        caption = f"Scores are in {metric.label}, with 95% intervals. {self._caution}"
        spread = "These intervals come from the spread between seeds."
        self._tables = {
            "runs": Table([_run_cells(row, metric) for row in rows], caption),
            "scores": _scores_table(views, games, metric),
            "repeats": Table([_repeat_cells(row, metric) for row in repeats], spread),
        }
        note = f"Scores on fresh seeds, where a run has them. {self._title}. "
        self._chart = forest("Runs", note + self._caution, lines, groups, metric, Estimate())

    def export(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the tables as Markdown and LaTeX, and the figure as SVG. Returns the files."""
        tables = {name: table for name, table in self._tables.items() if table.rows}
        return write_all(as_path(folder), {"runs": self._chart} if self._chart else {}, tables, {})

    def plot(self) -> "Figure":
        """Each run's leader beside its baseline, with their intervals."""
        if not self._chart:
            raise InputError("none of these runs has a score yet")
        return as_figure(self._chart)

    def __repr__(self) -> str:
        games = ["game"] * any(self.runs["game"])
        tables = (
            self.runs[["run", *games, "seed", "leader", "significant", *_SCORE]],
            self.repeats,
        )
        texts = [table.to_string(index=False, na_rep="–") for table in tables if not table.empty]
        return "\n\n".join([*texts, self._caution]).rstrip()

    def _repr_html_(self) -> str:
        return render("comparison.html", title=self._title, tables=self._tables.values())


def kind_of(run: Results) -> tuple[object, ...]:
    """What runs must share to stand in one table."""
    return run.manifest.game.get("game"), run.metric.label, run.metric.higher_is_better


def _labels_of_games(runs: Mapping[str, Results]) -> dict[str, str]:
    """What each run's game has that not all have, such as "10x10, drop"."""
    games = [run.manifest.game for run in runs.values()]
    keys = [
        key
        for key in ChainMap(*map(dict, games))
        if any(g.get(key) != games[0].get(key) for g in games)
    ]
    labels = {}
    for name, run in runs.items():
        values = {key: run.manifest.game.get(key) for key in sorted(keys)}
        parts = [
            value if isinstance(value, str) else f"{key}={formatting.weight(value)}"
            for key, value in values.items()
            if isinstance(value, str | int | float)
        ]
        # Such as an opponent, or a command, which may hold a secret. Only its hash is short enough.
        if rest := [value for value in values.values() if isinstance(value, Mapping | list)]:
            parts.append(f"{run.title} #{short_hash(rest)[:4]}")
        labels[name] = ", ".join(shorten(part) for part in parts)
    return labels


def _scores_table(views: Mapping[str, View], games: Mapping[str, str], metric: Metric) -> Table:
    """A row for each candidate, and a column for each run."""
    are_apart = len(set(games.values())) == len(games) and all(games.values())
    columns = {
        f"{games[label] if are_apart else label} ({metric.label})": view.by_name
        for label, view in views.items()
    }
    names = dict.fromkeys(e.name for view in views.values() for e in view.leading(_MOST_OF_EACH))
    rows = [
        {"Candidate": words(name)}
        | {k: own[name].final.as_score() if name in own else Cell() for k, own in columns.items()}
        for name in names
    ]
    return Table(rows, "Each run's own candidate of that name, on fresh seeds if it played any.")


def _gather(source: object, label: str | None = None) -> Iterator[tuple[str, Results]]:
    if isinstance(source, Results):
        yield label or source.path.name, source
    elif isinstance(source, str | os.PathLike):
        folder = as_path(source)
        inner = [] if (folder / MANIFEST).exists() else folder.glob(f"*/{MANIFEST}")
        if not (runs := [Results.load(manifest.parent) for manifest in sorted(inner)]):
            yield from _gather(Results.load(folder), label)
        for run in sorted(runs, key=lambda run: (run.name, run.manifest.seed)):
            yield from _gather(run, label and f"{label}/{run.path.name}")
    elif isinstance(source, Mapping):
        for key, each in source.items():
            yield from _gather(each, str(key))
    elif isinstance(source, Iterable) and not isinstance(source, pd.DataFrame | bytes):
        for each in source:
            yield from _gather(each, label)
    else:
        raise InputError(f"expected a run or its folder, not {type(source).__name__}")


def _check_comparable(first: Results, second: Results) -> None:
    if kind_of(first) != kind_of(second):
        ours, theirs = (f"{run.metric.label} in {run.title}" for run in (first, second))
        raise InputError(
            f"cannot compare {first.path} with {second.path}, because they score different games: "
            f"{ours}, and {theirs}"
        )


def _outcome(view: View) -> dict[str, Any]:
    run, verdict, leader = view.run, view.run.verdict, next(iter(view.candidates), None)
    finalists = (leader, view.by_name.get(BASELINE))
    ours, theirs = (entry.final if entry else Estimate() for entry in finalists)
    gain = Estimate.of(vars(verdict), "gain") if verdict else Estimate()
    if verdict and verdict.leader == BASELINE:  # then the search has gained nothing, exactly
        gain = Estimate(0.0, 0.0, 0.0)
    columns = (*_SCORE, *(f"baseline_{key}" for key in _SCORE), *GAIN)
    return {
        "seed": run.manifest.seed,
        "state": run.state,
        "leader": leader and leader.name,
        "significant": bool(verdict and verdict.significant),
        "confirmed": bool(leader and leader.confirmed.is_measured),
        **dict(zip(columns, ours + theirs + gain, strict=True)),
        run.unit: run.progress.work_done if run.progress.unit == run.unit else 0,
    }


def _experiment(run: Results) -> str:
    """What repeats have in common: all that decides the numbers, but for the seed."""
    identity = {**run.manifest.identity, "seed": None}
    return json.dumps([identity, *map(run.config.get, ("measure", "search"))], sort_keys=True)


def _summary(run: Results, group: Sequence[Row]) -> Row:
    ((leader, led),) = Counter(row["leader"] for row in group).most_common(1)
    score, gain = (_mean([Estimate.of(row, key) for row in group]) for key in ("score", "gain"))
    figures = *np.clip(score, *run.metric.bounds), *gain
    wins = sum(row["significant"] for row in group)
    return dict(zip(_REPEATS, [run.name, len(group), wins, leader, led, *figures], strict=True))


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    """With its 95% interval, by Student's t. Of an infinite or withheld one, the bounds count."""

    def bound(sign: int, ends: Iterable[float]) -> float:
        known = zip((each.value for each in estimates), ends, strict=True)
        if not np.isfinite(values := [v if math.isfinite(v) else end for v, end in known]).all():
            return sign * math.inf
        error = np.std(values, ddof=1) / math.sqrt(len(values))
        return float(np.mean(values) + sign * special.stdtrit(len(values) - 1, 0.975) * error)

    means, lows, highs = zip(*estimates, strict=True)
    return Estimate(sum(means) / len(means), bound(-1, lows), bound(1, highs))


def _run_cells(row: Row, metric: Metric) -> dict[str, Cell]:
    verdict = "beats the baseline" if row["significant"] else "no proven gain"
    if row["same_seed_as"]:
        verdict += f", on the same seed as {row['same_seed_as']}"
    return {
        "Run": words(row["run"]),
        "Game": words(row["game"]),
        "Seed": Cell(str(row["seed"])),
        "Leader": words(row["leader"]),
        formatting.capitalised(metric.label): Estimate.of(row).as_score(),
        "Elo": Estimate.of(row).as_elo() if metric.elo else Cell(),
        "Baseline": Estimate.of(row, "baseline_score").as_score(),
        "Gain": Estimate.of(row, "gain").as_gain(),
        "Verdict": words(verdict if row["state"] == "finished" else f"none yet ({row['state']})"),
    }


def _repeat_cells(row: Row, metric: Metric) -> dict[str, Cell]:
    return {
        "Experiment": words(row["experiment"]),
        "Significant wins": Cell(f"{row['wins']} of {row['seeds']} seeds"),
        "Commonest leader": words(f"{row['leader']} ({row['led']} of {row['seeds']})"),
        f"Mean {metric.label}": Estimate.of(row).as_score(),
        "Mean gain": Estimate.of(row, "gain").as_gain(),
    }
