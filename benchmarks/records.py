"""Pool all the blocks of each player in runs of configs/records/, as CSV.

A race selects, so its blocks must not be pooled with those that confirm its winner. The runs of
configs/records/ name their players beforehand and give them equal shares, so every block counts.
"""

import argparse
import sys
from functools import partial

import pandas as pd

from experiments.core.findings import BASELINE
from experiments.loaded import Run, load
from experiments.stats.models import noise_of
from experiments.store.outputs import as_csv
from tetrisai.cli.command import execute
from tetrisai.errors import InputError


def pooled(run: Run) -> pd.DataFrame:
    """A row for each player, from the blocks of both the ranking and the confirmation."""
    if run.verdict is None:
        raise InputError(f"{run.path} has not finished")
    if len(run.candidates) > 2 or (len(run.candidates) == 2 and run.config["measure"]["racing"]):
        raise InputError(f"{run.path} selects among its candidates, so its blocks cannot be pooled")
    blocks = run.blocks[run.blocks["stage"].isin(["rank", "confirm"])]
    players = blocks.groupby(["name", "estimator"])
    table = players[[run.unit, run.metric.denominator]].sum().reset_index()
    noise = noise_of(run.metric)
    sums = noise.summarise(blocks.assign(request=players.ngroup()), list(table["estimator"]))
    table = table.join([sums["blocks"], noise.intervals(sums)])
    table = table.join(sums.filter(["tail_index", "heavy_tail"]))
    baseline = run.config["problem"].get("evaluator", BASELINE)
    table["name"] = table["name"].replace(BASELINE, baseline)
    table.insert(0, "run", run.name)
    return table.assign(seed=run.config["seed"], run_cpu_seconds=round(run.progress.cpu_seconds))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.add_argument("folders", metavar="DIR", nargs="+", help="the results of a finished run")


def run(options: argparse.Namespace) -> None:
    print(as_csv(pd.concat(pooled(load(folder)) for folder in options.folders)), end="")


main = partial(execute, "benchmarks.records")

if __name__ == "__main__":
    sys.exit(main())
