"""Calibrate the statistics: `python -m experiments.calibrate`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from experiments.backends import BackendError
from experiments.calibrate.checks import CHECKS, Calibration, Row
from tetrisai.errors import InputError, match_name


def main(arguments: Sequence[str] | None = None) -> int:
    """Print a Markdown table for each check, and return the exit code."""
    options = _parse(arguments)
    running = {"backend": options.backend, "workers": options.workers}
    calibration = Calibration(options.out, options.size, options.config, running)
    try:
        for name in [match_name(given, CHECKS, "check") for given in options.checks] or CHECKS:
            check = CHECKS[name]
            rows = list(check(calibration))
            print(f"## {name.capitalize()}\n\n{check.__doc__}\n\n{_markdown(rows)}\n", flush=True)
    except (InputError, BackendError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return 130
    return 0


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.calibrate",
        description="Measure the coverage of intervals and the error rates of verdicts. "
        "The blocks are kept, so a second run only repeats the analysis.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("checks", metavar="CHECK", nargs="*", help=f"any of {', '.join(CHECKS)} (default: all)")
    add(
        "--out", metavar="DIR", type=Path, default=Path("results/calibration"), help="for the pools"
    )
    add("--size", type=float, default=1.0, help="a factor on the pools and the repeats")
    add(
        "--config",
        nargs="+",
        default=["my-weights", "tengstrand"],
        help="the configs of the check 'racing'",
    )
    add("--workers", metavar="N", type=int, help="how many cores to use (default: all it may use)")
    add("--backend", metavar="ray|inline", default="ray", help="inline plays in this process alone")
    options = parser.parse_args(arguments)
    if not 0.01 <= options.size <= 1000:
        parser.error("--size must be from 0.01 to 1000")
    return options


def _markdown(rows: Sequence[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


if __name__ == "__main__":
    sys.exit(main())
