"""Let candidate players play, compare them, and say which is best."""

import argparse
import gc
import sys
from functools import partial
from pathlib import Path

import experiments
from experiments import config
from experiments.backends import check_options, usable_cores
from experiments.config import ready
from experiments.terminal.preview import print_forecast, print_plan, print_ready_configs
from experiments.terminal.summary import print_summary
from tetrisai.cli.command import argument_type, execute
from tetrisai.inputs import as_duration

PAUSED = 75
_IDLE_SECONDS = {"inline": 2, "processes": 3, "ray": 8}  # to start, and to write the report

_EPILOGUE = """\
examples:
  %(prog)s tengstrand            run a ready config
  %(prog)s tengstrand --copy     copy it here, to edit
  %(prog)s my.yaml --set measure.pieces=1e7 --time-limit 8h

The same command resumes a run that was stopped. Exit codes: 0 finished; 2 refused;
75 paused by the time limit or SIGTERM; any other, unfinished."""


def run(options: argparse.Namespace) -> int:
    if options.config is None and options.set and "=" not in options.set[-1]:
        options.config = options.set.pop()  # as in: --set seed=2 my.yaml
    if options.config is None and not options.list:
        options.refuse(f"name a config file, or one of: {', '.join(ready.ready_configs())}")
    if options.copy and options.set:
        options.refuse("--copy makes an exact copy, so it takes no --set")
    try:
        return _sweep(options)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        raise


def _sweep(options: argparse.Namespace) -> int:
    if options.list:
        print_ready_configs()
        return 0
    if options.copy:
        for copy in ready.copy_out(ready.find(options.config), options.out or Path()):
            print(copy)
        return 0
    backend = check_options(options.backend, workers=options.workers, address=options.address)
    experiment = config.load(options.config, options.set)
    if options.dry_run:
        _dry_run(experiment.with_copied({}), backend, options.workers)
        return 0
    result = experiments.run(
        experiment,
        out=options.out,
        backend=backend,
        workers=options.workers,
        address=options.address,
        time_limit=options.time_limit,
    )
    print_summary(result)
    gc.freeze()  # or Python would spend 0.4 s on a search for garbage, as it exits
    return 0 if result.verdict else PAUSED


def _dry_run(experiment: config.Experiment, backend: str, workers: int | None) -> None:
    print("Timing a sample. The first time, that includes compiling.", file=sys.stderr)
    # Only here, so that a bad config is refused before anything slow is imported.
    from experiments.runner.looks import advised, forecast

    workers = 1 if backend == "inline" else workers or usable_cores()[0]
    print_plan(experiment := advised(experiment, lambda: None, workers))
    plan = experiment.plan
    print_forecast(plan, forecast(plan, workers, _IDLE_SECONDS[backend]), workers)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _EPILOGUE, argparse.RawDescriptionHelpFormatter
    parser.allow_abbrev = False  # or else every new flag could break a script
    add = parser.add_argument
    add("config", metavar="CONFIG", nargs="?", help="a YAML file, or the name of a ready config")
    add("--out", metavar="DIR", type=Path, help="the run's folder (default: results/<config name>)")
    add_worker_arguments(parser, "ray (the default), processes (on Windows) or inline")
    add(
        "--set",
        metavar="KEY.PATH=VALUE",
        action="extend",
        nargs="+",
        default=[],
        help="change a key of the config; an empty value removes the key",
    )
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--dry-run", action="store_true", help="list the candidates and estimate the time")
    instead("--list", action="store_true", help="list the ready configs")
    instead("--copy", action="store_true", help="copy the config here, or to --out, for editing")


def add_worker_arguments(parser: argparse.ArgumentParser, backends: str) -> None:
    add, duration = parser.add_argument, argument_type(as_duration)
    add("--workers", metavar="N", type=int, help="how many cores to use (default: all it may use)")
    add("--backend", metavar="NAME", help=backends)
    add("--address", help="of a Ray cluster to run on, in place of a private local Ray")
    add("--time-limit", metavar="8h", type=duration, help="pause after this long: 90s, 1:30:00")


main = partial(execute, "experiments.sweep")

if __name__ == "__main__":
    sys.exit(main())
