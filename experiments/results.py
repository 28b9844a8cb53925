"""A run as its folder holds it. Reading it needs neither Ray nor numba, and runs no code in it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core.findings import BASELINE, Verdict
from experiments.core.problem import Metric, Noise, Replay
from experiments.core.progress import Progress
from experiments.stats.evidence import with_evidence
from experiments.store.blocks import read_blocks, read_histograms
from experiments.store.manifest import Manifest, read_manifest
from experiments.store.outputs import (
    State,
    Status,
    current_status,
    read_best_weights,
    read_replay,
    read_table,
)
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
        self, path: Path, manifest: Manifest, status: Status, *, lazy: bool = False
    ) -> None:
        """If `lazy`, its blocks are read only when they are needed, as they are by then."""
        self.path = path.absolute()
        self.manifest = manifest
        self.state: State = status.state
        self.progress: Progress = status.progress
        self.verdict: Verdict | None = status.verdict
        """The decision. None until the run has finished."""
        self.replay: Replay | None = read_replay(path) if self.verdict else None
        """A short game by `verdict.best`."""

        self.best_weights = read_best_weights(path) if self.verdict else None
        """The weights to use, as best.yaml has them. None until the run has finished."""

        table = partial(read_table, path, finished=self.verdict is not None)
        self.candidates = table("candidates")
        """A row for each candidate, best first."""
        self.notes = (*(self.verdict.notes if self.verdict else ()), *self._notes_on_method())
        """What to know about the results, even before there is a verdict."""
        self.verdict = self.verdict and replace(self.verdict, notes=self.notes)
        self.history = table("history")
        """A row for each round or generation."""
        self.responses = table("responses")
        """A row for each value tried of each parameter."""
        self.parameters = with_evidence(
            table("parameters"), self.candidates, self.responses, self.verdict, self.metric
        )
        """A row for each searched parameter."""
        self.curves = table("curves")
        """A row for each step of each fit."""

        # A folder may also hold blocks that only an earlier config of the run asked for.
        asked = table("asked") if self.verdict else pd.DataFrame()
        self._asked = None if asked.empty else asked
        self._ordered_blocks = None if lazy else read_blocks(path, self._asked)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        path = as_path(folder)
        return cls(path, read_manifest(path), current_status(path))

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """A row for each block. The table is made on first use, from what was loaded."""
        blocks = (self._ordered_blocks or read_blocks(self.path, self._asked))()
        blocks.insert(0, "name", blocks["digest"].map(self._names_by_digest()))
        if "pieces" in blocks:
            blocks["pieces"] = blocks["pieces"].round().astype(np.int64)
        return blocks

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def config(self) -> Mapping[str, Any]:
        """The config with every default filled in."""
        return self.manifest.config

    @property
    def title(self) -> str:
        """The game in a few words."""
        return self.manifest.title

    @property
    def metric(self) -> Metric:
        return self.manifest.metric

    @property
    def unit(self) -> str:
        """What budgets count: pieces or games."""
        return self.manifest.unit

    def difference(self, a: str, b: str = BASELINE) -> "Difference":
        """Candidate `a`'s score less `b`'s, as `estimate`, `low` and `high`.

            run.difference("altitude=5", "altitude=3").low > 0

        The 95% interval is from the blocks that ranked them, and holds for a pair chosen
        beforehand. The leader was chosen for its score: `verdict.gain` is free of that luck.
        """
        from experiments.stats.stored import difference  # scipy takes a while to import

        known = list(self.candidates.get("name", ()))
        places = [known.index(find_candidate(name, known)) for name in (a, b)]
        return difference(self.candidates.iloc[places], self.blocks, self.metric, self.unit)

    def histograms(self, names: str | Iterable[str] | None = None) -> pd.DataFrame:
        """The share of moves at each value (for Tetris, of filled cells): name, value, share.

        It is read from disk on each call, for the candidates named or else for all.
        """
        parts = [pd.DataFrame({"name": "", "value": np.arange(0), "share": np.zeros(0)})]
        stored = read_histograms(self.path, self._asked)
        if self.candidates.empty or stored.empty:
            return parts[0]
        chosen = self.candidates
        if names is not None:
            chosen = chosen[chosen["name"].isin([names] if isinstance(names, str) else list(names))]
        stored = stored[stored["digest"].isin(chosen["digest"])].dropna(subset="weights")
        weights, rows = (
            stored["weights"].to_numpy(),
            stored.groupby(["digest", "estimator"]).indices,
        )
        for name, digest, estimator in chosen[["name", "digest", "estimator"]].to_numpy():
            if (digest, estimator) in rows:
                share = _pooled_shares(weights[rows[digest, estimator]].tolist())
                values = np.arange(len(share))
                parts.append(pd.DataFrame({"name": name, "value": values, "share": share}))
        return pd.concat(parts[1:] or parts, ignore_index=True)

    def __repr__(self) -> str:
        summary = f"{len(self.candidates)} candidates, {len(self.blocks)} blocks"
        return f"<Run {self.name!r}, {self.state}: {summary}>"

    def _notes_on_method(self) -> list[str]:
        """The first release's tables are known by a column that they lack."""
        noises = {self.metric.estimators.get(name) for name in self.candidates.get("estimator", ())}
        return [_OVERRATED] if Noise.FLOW in noises and "heavy_tail" not in self.candidates else []

    def _names_by_digest(self) -> "pd.Series[str]":
        """Equal candidates share their blocks, which go by the baseline's name if it is one."""
        if self.candidates.empty:
            return pd.Series(dtype=str)
        ranked = self.candidates.sort_values(
            "name", key=lambda name: name != BASELINE, kind="stable"
        )
        return ranked.drop_duplicates("digest").set_index("digest")["name"]


def _pooled_shares(histograms: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    total = np.zeros(max(map(len, histograms)))
    for histogram in histograms:
        total[: len(histogram)] += histogram
    return np.trim_zeros(total / (total.sum() or 1), "b")
