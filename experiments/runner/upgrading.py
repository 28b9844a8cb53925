"""Opens a store that an earlier release may have made. It only adds to what is there."""

import json
import logging
import math
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config.plan import Plan
from experiments.runner.identity import OtherExperiment
from experiments.stats import sequential
from experiments.stats.noise import FEWEST_BLOCKS, TAIL
from experiments.store import Store
from experiments.store.blocks import Series, asked_counts
from experiments.store.manifest import Manifest
from experiments.store.outputs import read_status, read_table
from experiments.study.confirmation import CONFIRM, Test
from experiments.study.generations import TUNED
from experiments.study.measurer import PLAYED_ITSELF, RANK
from experiments.study.repeating import REPEATABLE
from experiments.study.winners import Winner
from tetrisai.errors import InputError

log = logging.getLogger(__name__)

_SOUND_CALLS = 32  # what those releases confirmed with, unless a small budget cut it short
_AUTO_BUDGET = 50  # times a candidate's, where they were given none


def open_store(folder: Path, plan: Plan, stored: Manifest | None) -> Store:
    store, methods = Store(folder), plan.problem.metric.methods
    series = store.blocks.counts()
    # Without a manifest, only playing the baseline's blocks again can show whose work this is.
    if series and not stored and all(s.digest != plan.problem.baseline.digest for s in series):
        raise OtherExperiment(f"{folder} holds a different experiment: see its config.yaml.")
    outdated = {each.estimator for each in series if each.method != methods.get(each.estimator, "")}
    for estimator in sorted(outdated):
        log.warning(
            "This folder has blocks from an earlier method of %s, whose scores may differ. "
            "They are kept, but play no part: their work is done anew.",
            estimator,
        )
    if stored and stored.format < 3:
        _enter_confirmations(folder, plan, store)
        if plan.is_self_play:
            store.memory.setdefault(PLAYED_ITSELF, {})
        with suppress(InputError):  # without its tables, its search begins anew
            _enter_searches(folder, plan, stored, store)
        store.save()
    return store


def _enter_confirmations(folder: Path, plan: Plan, store: Store) -> None:
    """Formats 1 and 2 confirmed by one look, of a length chosen beforehand, which still stands.

    It does not where the finalists of a program that is not repeatable played one after the other.
    """
    problem, memory = plan.problem, store.memory
    repeats = [memory[name]["repeatable"] for name in memory if name.startswith("repeat-")]
    if repeats:
        memory.setdefault(REPEATABLE, {REPEATABLE: np.array(all(repeats))})
    asked: dict[Series, int] = {}  # by the run's last config, if it has finished
    with suppress(InputError):
        asked = asked_counts(read_table(folder, "asked", finished=False))
    counts = asked or store.blocks.counts()
    confirmed = {series: blocks for series, blocks in counts.items() if series.stage == CONFIRM}
    rivals = [series for series in confirmed if series.digest != problem.baseline.digest]
    for number, series in enumerate(rivals or confirmed, 1):
        size, blocks = _size_of(series, problem.block_size), max(confirmed.values())
        is_sound = all(repeats) and size * blocks >= min(_SOUND_CALLS, problem.metric.fewest)
        leader = f"{series.digest} {series.estimator}" if is_sound else ""
        blocks = blocks if asked else max(blocks, FEWEST_BLOCKS)
        risk = TAIL / next(sequential.looks(blocks, blocks, 1.0)).tail if rivals else 0.0
        test = Test(leader, CONFIRM, size, blocks, blocks, risk).remembered(number)
        memory.setdefault(test.name, test.arrays or {})


def _enter_searches(folder: Path, plan: Plan, stored: Manifest, store: Store) -> None:
    """Format 2 had another `auto`. What that played is this one's legacy, and so is its winner."""
    verdict, counts = read_status(folder).verdict, store.blocks.counts()
    with suppress(InputError):  # which leaves out the blocks of a config that it had before
        counts = asked_counts(read_table(folder, "asked", finished=True))
    methods, series_of = plan.problem.metric.methods, defaultdict(list)
    for series, blocks in counts.items():
        if series.method == methods.get(series.estimator, "") and series.stage != CONFIRM:
            series_of[series.digest].append((series, blocks))

    search = stored.config.get("search")
    for number, stage in enumerate(plan.stages, 1):
        if search and search["method"] == "auto" and stage.is_auto:
            rows, history = (_rows(folder, name, number) for name in ("candidates", "history"))
            budget = search.get("budget") or _AUTO_BUDGET * stage.measure.budget
            played: list[list[Any]] = []
            for row in rows:
                values = {axis.name: row.get(axis.name) for axis in stage.axes}
                for series, blocks in series_of[row["digest"]]:
                    if series.stage.endswith(_stage_of(row["name"])):
                        size = _size_of(series, stage.problem.block_size)
                        request = series.stage, series.estimator, blocks, size
                        played.append([row["name"], row["digest"], values, *request])
                if verdict and verdict.significant and verdict.best == row["name"]:
                    gain = verdict.gain or math.nan, verdict.gain_low or 0.0
                    winner = Winner(row["digest"], values, budget, 1, *gain).remembered(1)
                    store.memory.setdefault(winner.name, winner.arrays or {})
            played.sort(key=lambda each: (len(each[3]), each[3]))
            legacy = json.dumps({"played": played, "history": history, "budget": budget})
            store.memory.setdefault(f"legacy-{number}", {"json": np.array(legacy)})
        search = search and search.get("then")


def _rows(folder: Path, table: str, stage: int) -> list[dict[Any, Any]]:
    rows = read_table(folder, table, finished=True).to_dict("records")
    return [row for row in rows if row.pop("search", 1) == stage]


def _stage_of(name: str) -> str:
    """In which a candidate played. A mean did so beside the next generation."""
    if found := re.match(r"g(\d+)-|mean-(\d+)", name):
        return f"generation-{found[1] or int(found[2]) + 1}"
    return RANK if name.startswith(TUNED) else "?"


def _size_of(series: Series, usual: int) -> int:
    variant = dict(part.split("=") for part in series.variant.split(", ") if part)
    return int(variant.get("size", usual))
