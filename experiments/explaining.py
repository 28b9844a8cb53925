"""Say which changes made a run's gain, whether it holds in other games, and what to try next."""

import argparse

import experiments
from experiments.sweep import PAUSED, add_worker_arguments
from experiments.terminal.summary import print_explanation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev, add = False, parser.add_argument
    add("folder", metavar="DIR", help="the folder of a finished run")
    add(
        "--on",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="try the winner on another game, as in board=8x16,generator=bag; it may be repeated",
    )
    add("--budget", metavar="N", help="the most pieces, games or calls for each player")
    add_worker_arguments(parser, "processes (the default), ray or inline")


def run(options: argparse.Namespace) -> int:
    keys = ("on", "budget", "backend", "workers", "address", "time_limit")
    result = experiments.explain(options.folder, **{key: getattr(options, key) for key in keys})
    if not result.verdict:
        return PAUSED
    print_explanation(result)
    return 0
