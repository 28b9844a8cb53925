"""The questions of the calibration. Each is answered by a table.

A pool is an ordinary run, so it is stored, resumed and extended like any other.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import experiments
from benchmarks.calibration import real_scores, resampling
from benchmarks.calibration.pools import COUNTED, HARD, PAIRED, POOLS, TAILS, Pool
from experiments import config
from experiments.core import formatting
from experiments.core.problem import Noise
from experiments.loaded import Run

Row = dict[str, str]

_BUDGETS = (1, 3, 10, 16, 64)  # in blocks: the ready configs have 10 or 64, or a quarter of that
_SHORT_RUNS = (1, 4, 10, 64)  # in blocks
_INTERVALS = 4000
_MARGIN = 0.15
_STUDIES = 240
_STUDY_BLOCKS = 10
_ELEVEN_RIVALS = {"parameters": {"area_width_1": {"min": 5.5, "max": 6.5, "count": 11}}}


@dataclass(frozen=True)
class Calibration:
    folder: Path
    size: float  # a factor on the pools and the repeats
    racing_configs: Sequence[str]
    options: Mapping[str, Any]  # for `experiments.run`

    def agreement(self) -> Iterator[Row]:
        """Each pool's score, from all of its blocks."""
        for pool, _ in POOLS:
            run = self._run(pool)
            score, low, high = run.candidates[["score", "low", "high"]].iloc[0]
            losses = run.blocks[run.metric.denominator]
            slow = run.blocks.get("slow_losses")
            yield {
                "pool": pool.title,
                "blocks": formatting.count(len(losses)),
                "score": formatting.score(score, low, high),
                "95% interval": formatting.interval(low, high),
                "spread of a block": f"{losses.std() / losses.mean():.0%}",
                "worst block": f"{losses.max() / losses.mean():.1f} × the mean",
                "slow losses": "–" if slow is None else f"{slow.sum() / losses.sum():.0%}",
            }

    def coverage(self) -> Iterator[Row]:
        """How often a 95% interval holds the truth, with its median half width and its flags."""
        for pool, counted in POOLS:
            run = self._run(pool)
            yield self._coverage(pool, run, "the pool", run)
            if counted:
                yield self._coverage(pool, run, "counted", self._run(counted))

    def tails(self) -> Iterator[Row]:
        """How often bounds hold the least convenient truth, and how often there is an estimate."""
        for pool, known in TAILS:
            run = self._run(pool)
            truths = known or (_pooled(run),)
            row = {"pool": pool.title, "truth": " to ".join(map(formatting.number, truths))}
            for blocks in _SHORT_RUNS:
                found = [
                    resampling.coverage(run.blocks, Noise.FLOW, run.metric, t, blocks, _INTERVALS)
                    for t in truths
                ]
                covered, estimated = min(f["covered"] for f in found), found[0]["estimated"]
                row[formatting.count(blocks, "blocks")] = f"{covered:.1%} ({estimated:.0%})"
            yield row

    def precision(self) -> Iterator[Row]:
        """What it takes to put 95% of independent repeats within 15% of the pool's score."""
        for pool, _ in POOLS:
            run = self._run(pool)
            row = {"pool": pool.title, "blocks": "–", "pieces": "–", "CPU seconds": "–"}
            if blocks := resampling.blocks_for(run.blocks, run.metric, _MARGIN, _INTERVALS):
                share = blocks / len(run.blocks)
                row["blocks"] = formatting.count(blocks)
                row["pieces"] = formatting.count(share * run.blocks["pieces"].sum())
                row["CPU seconds"] = f"{share * run.progress.cpu_seconds:.1f}"
            yield row

    def decisions(self) -> Iterator[Row]:
        """How studies of 12 players end, when 11 are equal and one is as good or better."""
        for pool in (COUNTED[1], HARD):
            run = self._run(pool)
            measure = {"pieces": _STUDY_BLOCKS * run.manifest.block_size}
            experiment = config.load(pool.config(**measure) | {"search": _ELEVEN_RIVALS})
            sums = run.blocks.select_dtypes("number").drop(columns=["number", "seed"])
            for factor, share in ((1, 1), (1.25, 0.25), (1.5, 0.25), (2, 0.25)):
                repeats = max(round(_STUDIES * share * self.size), 1)
                best = resampling.improved(sums, _noise(run, pool), run.metric, factor)
                rates = resampling.decisions(experiment.plan, sums, best, repeats)
                row = {"pool": pool.title, "best": f"{factor:g} ×", "studies": str(repeats)}
                yield row | {name: f"{rate:.1%}" for name, rate in rates.items()}

    def pairing(self) -> Iterator[Row]:
        """The correlation of two players' errors on the same pieces: the variance it could save."""
        for pool in PAIRED:
            run = self._run(pool)
            ranking = run.blocks[run.blocks["stage"] == "rank"].sort_values("number")
            first, second = (blocks for _, blocks in ranking.groupby("digest"))
            yield {
                "pool": pool.title,
                "rival": ", ".join(f"{name}={value}" for name, value in (pool.rival or {}).items()),
                "blocks": formatting.count(len(first)),
                "correlation": f"{resampling.correlation(first, second, run.metric):.2f}",
            }

    def racing(self) -> Iterator[Row]:
        """Ready configs with racing and with equal shares."""
        for name, racing in product(self.racing_configs, (True, False)):
            experiment = config.load(name, {"measure.racing": racing})
            run = experiments.run(experiment, out=self.folder / experiment.name, **self.options)
            assert run.verdict is not None
            yield {
                "config": experiment.name,
                "racing": str(racing).lower(),
                "pieces to rank": formatting.count(run.candidates["pieces"].sum()),
                "pieces in all": formatting.count(run.blocks["pieces"].sum()),
                "leader": run.verdict.leader,
                "best": run.verdict.best,
            }

    def means(self) -> Iterator[Row]:
        """How often a 95% interval holds the true mean of real scores."""
        return real_scores.coverage(self.size)

    def equals(self) -> Iterator[Row]:
        """How often whole studies of real scores claim a false winner, or drop the best."""
        return real_scores.equals(self.size)

    def _coverage(self, pool: Pool, run: Run, source: str, reference: Run) -> Row:
        truth, (low, high) = _pooled(reference), reference.candidates[["low", "high"]].iloc[0]
        row = {"pool": pool.title, "truth": f"{source} (±{(high - low) / 2 / truth:.0%})"}
        for blocks in _BUDGETS:
            found = resampling.coverage(
                run.blocks, _noise(run, pool), run.metric, truth, blocks, _INTERVALS
            )
            text = "{covered:.1%} (±{half width:.0%}, {flagged:.1%} flagged)".format_map(found)
            row[formatting.count(blocks, "blocks")] = text
        return row

    def _run(self, pool: Pool) -> Run:
        settings = pool.config(pieces=round(pool.pieces * self.size), racing=False)
        name = re.sub("[, ]+", "-", pool.title)
        if pool.rival:
            settings["search"] = {"candidates": {"rival": {"weights": pool.rival}}}
            settings["measure"]["confirm_pieces"] = 1
            name += "-paired"
        return experiments.run(settings | {"name": name}, out=self.folder / name, **self.options)


CHECKS: Mapping[str, Callable[[Calibration], Iterator[Row]]] = {
    "agreement": Calibration.agreement,
    "coverage": Calibration.coverage,
    "tails": Calibration.tails,
    "precision": Calibration.precision,
    "decisions": Calibration.decisions,
    "pairing": Calibration.pairing,
    "racing": Calibration.racing,
    "means": Calibration.means,
    "equals": Calibration.equals,
}


def _pooled(run: Run) -> float:
    """Its score from all its blocks, whether or not that has earned an estimate."""
    return float(run.blocks[run.metric.numerator].sum() / run.blocks[run.metric.denominator].sum())


def _noise(run: Run, pool: Pool) -> Noise:
    return run.metric.estimators[pool.estimator]
