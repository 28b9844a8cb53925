"""Measure the coverage of intervals and the error rates of verdicts."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial

from benchmarks.calibration.checks import CHECKS, Calibration, Row
from tetrisai.cli.command import execute
from tetrisai.errors import match_name
from tetrisai.inputs import as_path


def run(options: argparse.Namespace) -> None:
    """Print a Markdown table for each check."""
    if not 0.01 <= options.size <= 1000:
        options.refuse("--size must be from 0.01 to 1000")
    running = {"backend": options.backend, "workers": options.workers}
    calibration = Calibration(options.out, options.size, options.config, running)
    try:
        for name in [match_name(given, CHECKS, "check") for given in options.checks] or CHECKS:
            check = CHECKS[name]
            rows = list(check(calibration))
            print(f"## {name.capitalize()}\n\n{check.__doc__}\n\n{_markdown(rows)}\n", flush=True)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The blocks are kept, so a second run only repeats the analysis."
    parser.allow_abbrev = False
    add = parser.add_argument
    add("checks", metavar="CHECK", nargs="*", help=f"any of {', '.join(CHECKS)} (default: all)")
    add("--out", metavar="DIR", type=as_path, default="results/calibration", help="for the pools")
    add("--size", type=float, default=1.0, help="a factor on the pools and the repeats")
    add(
        "--config",
        nargs="+",
        default=["my-weights"],
        help="the configs of the check 'racing'",
    )
    add("--workers", metavar="N", type=int, help="how many cores to use (default: all it may use)")
    add("--backend", metavar="NAME", help="ray (the default), processes (on Windows) or inline")


def _markdown(rows: Sequence[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


main = partial(execute, "benchmarks.calibration.__main__")

if __name__ == "__main__":
    sys.exit(main())
