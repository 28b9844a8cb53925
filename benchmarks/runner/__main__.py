"""Measure how the driver scales on configs/cluster-sweep.yaml, on Linux; or race the tuners."""

import argparse
import statistics
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.runner import costs, function_race, tuners
from benchmarks.runner.simulation import Recording, SlowCalls
from experiments import config
from experiments.core.formatting import count, duration, number
from tetrisai.cli.command import execute

_CONFIG = "cluster-sweep"
_WORKERS = 1000
_CANDIDATES = 10_000
_BLOCKS_PER_CANDIDATE = 100
_AUTO_SECONDS, _CALL_SECONDS = 600, 1.0
_AUTO_TETRIS = {"measure": {"estimator": "splitting"}, "search": {"method": "auto"}}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.add_argument(
        "part",
        nargs="?",
        choices=[*_PARTS, "auto", "tuners"],
        help=f"measure only this. cluster: can it feed {_WORKERS:,} workers? "
        "folder: what does a million blocks cost? auto: how busy does it keep them? "
        "tuners: does it beat its peers?",
    )
    parser.add_argument("--workers", type=int, default=_WORKERS, help="that auto is to keep busy")
    add = parser.add_argument_group("tuners").add_argument
    tasks = [*tuners.TASKS, *function_race.TASKS]
    add("--tasks", nargs="+", choices=tasks, default=tasks)
    entrants = [*dict.fromkeys([*tuners.TUNERS, *function_race.TUNERS])]
    add("--tuners", nargs="+", choices=entrants, default=entrants)
    add("--seeds", type=int, default=5, help="runs of each tuner on each task")
    add("--seconds", type=float, default=tuners.SECONDS, help="of CPU, for each run of Tetris")
    add("--calls", type=int, nargs="+", default=function_race.CALLS, help="of a test function")


def run(options: argparse.Namespace) -> None:
    if options.part == "tuners":
        return _tuners(options)
    if options.part == "auto":
        return _auto(options)
    experiment = config.load(_CONFIG)
    recording = Recording(experiment.plan.problem)
    for name, measure in _PARTS.items():
        if options.part in (None, name):
            with tempfile.TemporaryDirectory(prefix="tetrisai-benchmark-") as scratch:
                measure(experiment, recording, Path(scratch))


def _tuners(options: argparse.Namespace) -> None:
    for race, budget in ((tuners, options.seconds), (function_race, options.calls)):
        tasks = [task for task in options.tasks if task in race.TASKS]
        entrants = [tuner for tuner in options.tuners if tuner in race.TUNERS]
        results = []
        for result in race.race(tasks, entrants, options.seeds, budget):
            print(*result.values(), file=sys.stderr)
            results.append(result)
        if results:
            print(race.summarise(pd.DataFrame(results)).to_string(index=False))


def _cluster(experiment: config.Experiment, recording: Recording, scratch: Path) -> None:
    played, _ = recording.samples(experiment.plan.measure.estimator)[0]
    on_ray = costs.ray_task_seconds(experiment.plan.problem, played)
    result = costs.simulate(experiment, scratch, recording, _WORKERS, on_ray)
    study, run = costs.study_seconds(experiment, scratch), result.run
    per_task = (result.driver_seconds - study) / result.tasks
    rows = _rows(result) | {
        "driver's CPU for a task": f"{number(1000 * per_task)} ms, of which real Ray "
        f"{number(1000 * on_ray)} ms",
        "driver's CPU for a round": f"{number(study / len(run.history))} s",
    }
    _print(f"{_WORKERS:,} simulated workers", rows)


def _auto(options: argparse.Namespace) -> None:
    """Ten minutes of all the workers, for Tetris and for a function of ten parameters."""
    seconds, function = _AUTO_SECONDS * options.workers, function_race.TASKS["valley"](1)
    tetris = config.load(_AUTO_TETRIS)
    recording = Recording(tetris.plan.problem)
    on_ray = costs.ray_task_seconds(recording.problem, recording.samples("splitting")[0][0])
    pace = statistics.mean(recording.seconds("splitting", seed, 1) for seed in range(8))
    runs = {"Tetris": (tetris.changed({("search", "budget"): round(seconds / pace)}), recording)}

    budget = round(seconds / _CALL_SECONDS)
    plan = function_race.plan_for(function, function.parameters, function.start, 1, budget=budget)
    runs["A function"] = replace(tetris, plan=plan), SlowCalls(plan.problem, _CALL_SECONDS)
    for name, (experiment, played) in runs.items():
        with tempfile.TemporaryDirectory(prefix="tetrisai-benchmark-") as scratch:
            result = costs.simulate(experiment, Path(scratch), played, options.workers, on_ray)
            _print(f"{name}, on {options.workers:,} simulated workers", _rows(result))


def _rows(result: costs.Simulated) -> dict[str, str]:
    run = result.run
    return {
        "work": f"{count(len(run.candidates), 'candidates')}, {count(len(run.blocks), 'blocks')}, "
        f"{count(result.tasks, 'tasks')}, {len(run.history)} rounds",
        "simulated time": duration(result.seconds),
        "workers busy": f"{result.busy:.1%}",
        "driver busy": f"{result.driver_seconds / result.seconds:.1%}",
    }


def _folder(experiment: config.Experiment, recording: Recording, scratch: Path) -> None:
    for candidates in (_CANDIDATES // 10, _CANDIDATES):
        changes = {
            "search.population": candidates - 1,
            "measure.pieces": _BLOCKS_PER_CANDIDATE * experiment.plan.problem.block_size,
            "measure.confirm_pieces": _BLOCKS_PER_CANDIDATE * experiment.plan.problem.block_size,
            "measure.racing": False,
        }
        folder = scratch / str(candidates)
        # Fewer workers make a longer run, which is saved in more pieces.
        run = costs.simulate(config.load(_CONFIG, changes), folder, recording, 200, 0).run
        rows = {"files": str(sum(path.is_file() for path in folder.rglob("*")))}
        for name, measure in (("resume", costs.resume_cost), ("load", costs.load_cost)):
            seconds, cpu_seconds, megabytes = measure(folder)
            rows[name] = f"{seconds:.1f} s ({cpu_seconds:.1f} s of CPU), {megabytes:,.0f} MB"
        _print(f"{len(run.candidates):,} candidates, {len(run.blocks):,} blocks", rows)


def _print(title: str, rows: dict[str, str]) -> None:
    print(title, *(f"  {name:<26}{value}" for name, value in rows.items()), sep="\n", flush=True)


_PARTS = {"cluster": _cluster, "folder": _folder}

main = partial(execute, "benchmarks.runner.__main__")

if __name__ == "__main__":
    sys.exit(main())
