"""A run as its folder holds it. Reading it needs neither Ray nor numba, and runs no code in it."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core import formatting
from experiments.core.findings import BASELINE, EXPLANATION
from experiments.core.instances import INSTANCE, name_of
from experiments.core.masking import masked
from experiments.core.problem import TOTAL
from experiments.stats.evidence import with_evidence
from experiments.store import outputs
from experiments.store.blocks import HISTOGRAMS, in_order, read_blocks
from experiments.store.journal import read_journal
from experiments.store.manifest import Manifest, read_manifest
from tetrisai.errors import InputError, spelling_of
from tetrisai.inputs import as_path
from tetrisai.runs import find_candidate

if TYPE_CHECKING:
    from experiments.stats.stored import Difference

_OVERRATED = (
    "These scores are from the first release's splitting, which misses the traps that some players "
    "fall into, so they may be too high. Run the config again to measure them anew."
)


class Results:
    """The data of a run as it was when loaded, which is all that the views draw on."""

    def __init__(
        self, path: Path, manifest: Manifest, status: outputs.Status, *, lazy: bool = False
    ) -> None:
        """If `lazy`, its blocks are read only when they are needed, as they are by then."""
        self.path = path.absolute()
        self.manifest, self.name, self.metric = manifest, manifest.name, manifest.metric
        self.config = manifest.config
        """The config with every default filled in."""
        self.title = manifest.title
        """The game in a few words."""
        self.unit = manifest.unit
        """What budgets count: pieces or games."""
        self.state, self.progress = status.state, status.progress
        self.verdict = status.verdict
        """The decision. None until the run has finished."""
        self.replay = outputs.read_replay(path) if self.verdict else None
        """A short game by `verdict.best`."""

        self.best_weights = outputs.read_weights(path / "best.yaml") if self.verdict else None
        """The weights to use, as best.yaml has them. None until the run has finished."""

        table = partial(outputs.read_table, path, finished=self.verdict is not None)
        self.candidates = table("candidates")
        """A row for each candidate, best first."""
        if "failure" in self.candidates:  # release 0.2.0 stored the causes with their secrets
            mask = partial(masked, game=manifest.game)
            self.candidates["failure"] = self.candidates["failure"].map(mask, na_action="ignore")
        # The first release's tables are known by a column that they lack.
        is_split = "splitting" in set(self.candidates.get("estimator", ()))
        doubts = [_OVERRATED] * (is_split and "heavy_tail" not in self.candidates)
        self.notes = (*(self.verdict.notes if self.verdict else ()), *doubts)
        """What to know about the results, even before there is a verdict."""
        self.verdict = self.verdict and replace(self.verdict, notes=self.notes)
        self.history = table("history")
        """A row for each round or generation."""
        self.responses = table("responses")
        """A row for each value tried of each parameter."""
        if "heavy_tail" in self.candidates:
            self._withhold()

        def explained(name: str) -> pd.DataFrame:
            found = table(name, finished=False) if self.verdict else pd.DataFrame()
            return found.reindex(columns=EXPLANATION[name])

        self.ablation = explained("ablation")
        """After `explain`: a row for each change, or group of them, with what it is worth."""
        self.simplest = explained("simplest")
        """After `explain`: one row, with what the simplest player loses against the winner."""
        self.simplest_weights = outputs.read_weights(path / f"{outputs.SIMPLEST}.yaml")
        """Its weights, as simplest.yaml has them."""
        self.transfer = explained("transfer")
        """After `explain`: a row for each other game that the winner was tried on."""
        self.suggestions = explained("suggestions")
        """After `explain`: a row for each built-in feature that would help."""
        self.curves = table("curves")
        """A row for each step of each fit."""
        self.scores = table("scores", finished=False)  # the first releases had only one
        """A row for each score, if there are several, with its `column` in `candidates`."""
        self.instances = table("instances", finished=False)
        """A row for each instance, with the baseline's and the leader's mean scores on it."""

        # A folder may also hold blocks that only an earlier config of the run asked for.
        asked = table("asked") if self.verdict else pd.DataFrame()
        self._asked = None if asked.empty else asked
        self._lazy, self._block_rows = lazy, None if lazy else read_blocks(path, self._asked)

        self._gains: dict[tuple[str, str], tuple[float, ...]] = {}
        facts = self.candidates, self.responses, self.verdict, self.metric, _mixed(self.config)
        found = with_evidence(table("parameters"), *facts, _starts(self.history), self.gain_over)
        self.parameters = _with_importance(found, self.ablation)
        """A row for each searched parameter."""

    @classmethod
    def load(cls, folder: str | os.PathLike[str], *, lazy: bool = False) -> Self:
        path = as_path(folder)
        return cls(path, read_manifest(path), outputs.current_status(path), lazy=lazy)

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """A row for each block. The table is made on first use, from what was loaded."""
        rows = read_blocks(self.path, self._asked) if self._lazy else self._block_rows
        blocks = in_order(rows, self._asked)
        # Equal candidates share their blocks, which go by the baseline's name if it is one.
        pairs = zip(self.candidates.get("digest", ()), self.candidates.get("name", ()), strict=True)
        names = dict(sorted(pairs, key=lambda pair: pair[1] != BASELINE)[::-1])
        blocks.insert(0, "name", blocks["digest"].map(names))
        if "pieces" in blocks:
            blocks["pieces"] = blocks["pieces"].round().astype(np.int64)
        if INSTANCE in blocks and "instances" in (game := self.manifest.game):
            given = [*game["instances"], *game.get("test_instances", ())]
            blocks[INSTANCE] = pd.Series(given).take(blocks[INSTANCE].to_numpy(int)).to_numpy()
        return blocks

    def difference(self, a: str, b: str = BASELINE) -> "Difference":
        """Candidate `a`'s score less `b`'s, as `estimate`, `low` and `high`.

            run.difference("altitude=5", "altitude=3").low > 0

        The 95% interval is from the blocks that ranked them, and holds for a pair chosen
        beforehand. The leader was chosen for its score: `verdict.gain` is free of that luck.
        """
        from experiments.stats.stored import difference  # scipy takes a while to import

        known = list(self.candidates.get("name", ()))
        places = [known.index(find_candidate(name, known)) for name in (a, b)]
        blocks = self.blocks
        if len(self.instances):
            weights = self.instances.set_index(INSTANCE)["weight"][blocks[INSTANCE].map(name_of)]
            blocks = blocks.assign(**{TOTAL: blocks[TOTAL] * weights.to_numpy()})
        return difference(self.candidates.iloc[places], blocks, self.metric, self.unit)

    def gain_over(self, a: str, b: str) -> tuple[float, ...]:
        """That difference, signed so that above 0 is better. NaN if its blocks are not there."""
        if (a, b) not in self._gains:  # a page shows each several times
            pair = (a, b) if self.metric.higher_is_better else (b, a)
            try:
                self._gains[a, b] = tuple(self.difference(*pair))
            except InputError:
                self._gains[a, b] = (np.nan,) * 3
        return self._gains[a, b]

    def histograms(self, names: str | Iterable[str] | None = None) -> pd.DataFrame:
        """The share of moves at each value (for Tetris, of filled cells): name, value, share.

        It is read from disk on each call, for the candidates named or else for all.
        """
        wanted = self.candidates.get("name", ()) if names is None else names
        shares = self.shares([wanted] if isinstance(wanted, str) else wanted)
        rows = [(name, *pair) for name, each in shares.items() for pair in enumerate(each)]
        return pd.DataFrame(rows, columns=["name", "value", "share"])

    def shares(self, names: Iterable[str]) -> dict[str, NDArray[np.float64]]:
        """The same, as an array for each of these that has one, best first."""
        stored = in_order(read_journal(self.path / HISTOGRAMS), self._asked)
        if self.candidates.empty or stored.empty:
            return {}
        rows = self.candidates[["name", "digest", "estimator"]]
        rows = rows[rows["name"].isin(set(names))].merge(stored.dropna(subset="weights"))
        return {
            str(name): _pooled(own) for name, own in rows.groupby("name", sort=False)["weights"]
        }

    def __repr__(self) -> str:
        summary = f"{len(self.candidates)} candidates, {len(self.blocks)} blocks"
        return f"<Run {self.name!r}, {self.state}: {summary}>"

    def _withhold(self) -> None:
        """Earlier releases stored estimates beside heavy tails. Only their bounds hold."""
        rows, verdict = self.candidates, self.verdict
        searched = rows["heavy_tail"] & np.isfinite(rows["score"])
        confirmed = rows["confirmed_heavy_tail"] & np.isfinite(rows["confirmed_score"])
        if searched.any():
            heavy = set(rows["name"][searched])
            rows.loc[searched, "score"] = np.nan
            rows.loc[searched | (BASELINE in heavy), "difference"] = np.nan
            if not self.history.empty:
                self.history.loc[self.history["leader"].isin(heavy), "score"] = np.nan
            if not self.responses.empty:  # each is a candidate's score, or else a mean of many
                self.responses.loc[~self.responses["score"].isin(rows["score"]), "score"] = np.nan
        if verdict and (confirmed.any() or (searched.any() and len(rows) == 1)):
            rows.loc[confirmed, "confirmed_score"] = np.nan
            prefix = "confirmed_" if confirmed.any() else ""
            score = formatting.score(*(rows[prefix + key][0] for key in ("score", "low", "high")))
            text = f"'{verdict.leader}' scores {score} {self.metric.label}."
            proof = f" Its gain over the baseline is {'not ' * (not verdict.significant)}proven."
            text += proof * (verdict.leader != BASELINE)
            self.verdict = replace(verdict, gain=None, text=text)


def _starts(history: pd.DataFrame) -> dict[int, str]:
    """By stage: the last leader of the one before."""
    stages = zip(history.get("search", ()), history.get("leader", ()), strict=False)
    return {number + 1: leader for number, leader in stages}


def _mixed(config: Mapping[str, Any]) -> set[str]:
    """The candidates of a list that change more than weights, such as the evaluator."""
    search, names = config.get("search"), set()
    while search:
        listed = search.get("candidates", {}).items()
        names |= {name for name, keys in listed if set(map(spelling_of, keys or ())) - {"weights"}}
        search = search.get("then")
    return names


def _with_importance(parameters: pd.DataFrame, ablation: pd.DataFrame) -> pd.DataFrame:
    """An optimiser has no curves to give it, so there it is a share of the ablation's losses."""
    if parameters.empty or ablation.empty:
        return parameters
    losses = ablation.set_index("parameter")["loss"].clip(lower=0)
    shares = parameters["name"].map(losses / losses.sum())
    return parameters.assign(importance=parameters["importance"].fillna(shares))


def _pooled(histograms: Collection[NDArray[np.float64]]) -> NDArray[np.float64]:
    total = np.zeros(max(map(len, histograms)))
    for histogram in histograms:
        total[: len(histogram)] += histogram
    return np.trim_zeros(total / (total.sum() or 1), "b")
