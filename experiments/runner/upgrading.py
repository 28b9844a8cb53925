"""Opens a store that an earlier release may have made. It only adds to what is there."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np

from experiments.config.plan import Plan
from experiments.runner.identity import OtherExperiment
from experiments.stats import sequential
from experiments.stats.noise import FEWEST_BLOCKS, TAIL
from experiments.store import Store
from experiments.store.blocks import Series, asked_counts
from experiments.store.manifest import Manifest
from experiments.store.outputs import read_table
from experiments.study.confirmation import CONFIRM, Test
from experiments.study.repeating import REPEATABLE
from tetrisai.errors import InputError

log = logging.getLogger(__name__)

_SOUND_CALLS = 32  # what those releases confirmed with, unless a small budget cut it short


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


def _size_of(series: Series, usual: int) -> int:
    variant = dict(part.split("=") for part in series.variant.split(", ") if part)
    return int(variant.get("size", usual))
