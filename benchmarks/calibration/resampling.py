"""Repeats an experiment many times over at no cost, by drawing its blocks from a pool."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.memory import MemoryLab, conduct
from experiments.config.plan import Plan
from experiments.core.findings import Findings
from experiments.core.problem import Metric, Noise, Sums
from experiments.stats.models import noise_of
from experiments.stats.noise import ERROR_RATE
from experiments.study.requests import Blocks


def coverage(
    pool: pd.DataFrame, noise: Noise, metric: Metric, truth: float, blocks: int, repeats: int
) -> dict[str, float]:
    """How intervals from so many blocks stand to the truth, and their median half width."""
    rows = np.random.default_rng(blocks).integers(len(pool), size=repeats * blocks)
    drawn = pool.select_dtypes("number").iloc[rows]
    drawn = drawn.assign(request=np.repeat(np.arange(repeats), blocks))
    estimator = next(name for name, kind in metric.estimators.items() if kind == noise)
    estimates = noise_of(metric).summarise(drawn, [estimator] * repeats)
    found = noise_of(metric).intervals(estimates)
    half_widths = ((found["high"] - found["low"]) / 2 / estimates["score"]).fillna(np.inf)
    return {
        "covered": float(((found["low"] <= truth) & (truth <= found["high"])).mean()),
        "too high": float((found["low"] > truth).mean()),
        "too low": float((found["high"] < truth).mean()),
        "half width": float(np.quantile(half_widths, 0.5, method="lower")),
        "estimated": float(np.isfinite(found["score"]).mean()),
        "flagged": float(estimates["heavy_tail"].mean()),
    }


def blocks_for(pool: pd.DataFrame, metric: Metric, margin: float, repeats: int) -> int | None:
    """The fewest blocks that put 95% of scores within a share `margin` of the pool's own.

    No interval enters this, only the spread between repeats. None if the pool is too small to say.
    """
    sums = pool[[metric.numerator, metric.denominator]].to_numpy(float)
    truth = np.divide(*sums.sum(axis=0))
    random, totals = np.random.default_rng(0), np.zeros((2, repeats))
    for blocks in range(1, len(pool) + 1):
        totals += sums[random.integers(len(pool), size=repeats)].T
        expected = truth * totals[1]
        if np.mean(abs(totals[0] - expected) <= margin * expected) >= 1 - ERROR_RATE:
            return blocks
    return None


def correlation(first: pd.DataFrame, second: pd.DataFrame, metric: Metric) -> float:
    """Between two candidates' errors on the same seeds: the variance that pairing would save."""
    errors = []
    for blocks in (first, second):
        numerator, denominator = blocks[metric.numerator], blocks[metric.denominator]
        errors.append((numerator / numerator.sum() - denominator / denominator.sum()).to_numpy())
    return float(np.corrcoef(errors)[0, 1])


class ResamplingLab(MemoryLab):
    """Each candidate draws its blocks independently from a pool of its own, found by its digest."""

    def __init__(self, plan: Plan, pools: Mapping[str, list[Sums]], seed: int) -> None:
        super().__init__(plan)
        self._pools, self._random = pools, np.random.default_rng(seed)

    def play(self, blocks: Blocks, number: int) -> Sums:
        pool = self._pools[blocks.candidate.digest]
        return pool[self._random.integers(len(pool))]


def replays(plan: Plan, pools: Mapping[str, pd.DataFrame], repeats: int) -> Iterator[Findings]:
    """The findings of whole studies, in which each candidate plays like the pool under its name."""
    candidates = plan.candidates
    rows: dict[str, Any] = {name: pool.to_dict("records") for name, pool in pools.items()}
    by_digest = {candidate.digest: rows[name] for name, candidate in candidates.items()}
    return (conduct(plan, ResamplingLab(plan, by_digest, seed)) for seed in range(repeats))


def improved(pool: pd.DataFrame, noise: Noise, metric: Metric, factor: float) -> pd.DataFrame:
    """The pool of a player whose games last `factor` times as long."""
    if noise == Noise.EVENTS:  # counts must stay whole, so each loss is spared by chance
        kept = np.random.default_rng(0).binomial(pool[metric.denominator].to_numpy(int), 1 / factor)
        return pool.assign(**{metric.denominator: kept.astype(float)})
    return pool.assign(**{metric.numerator: pool[metric.numerator] * factor})


def decisions(plan: Plan, pool: pd.DataFrame, best: pd.DataFrame, repeats: int) -> dict[str, float]:
    """How studies end when the last candidate plays like `best`, and all others like `pool`."""
    *others, name = plan.candidates
    pools = {**dict.fromkeys(others, pool), name: best}
    equal_shares = (
        plan.count * plan.candidate_budget / plan.problem.block_size * pool["pieces"].mean()
    )
    outcomes = []
    for findings in replays(plan, pools, repeats):
        assert findings.verdict is not None
        table = findings.candidates.set_index("name")
        outcomes.append(
            {
                "winner claimed": findings.verdict.significant,
                "best confirmed": findings.verdict.best == name,
                "best dropped": table["status"][name] == "dropped",
                "pieces": table["pieces"].sum() / equal_shares,
            }
        )
    return {str(key): float(mean) for key, mean in pd.DataFrame(outcomes).mean().items()}
