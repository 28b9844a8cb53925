"""Say how a run stands, and rebuild its report: `python -m experiments.report DIR`."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from experiments.report import write_report
from experiments.results import load
from experiments.terminal import print_summary
from tetrisai.errors import InputError
from tetrisai.inputs import as_path, printable


def main(arguments: Sequence[str] | None = None) -> int:
    """Do what the command line asks, and return the exit code."""
    parser = argparse.ArgumentParser(
        prog="python -m experiments.report",
        description="Print the progress or the verdict of a run, and rebuild its report.html. "
        "The run may still be going.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the run's folder")
    parser.add_argument(
        "--out", metavar="FILE.html", type=_page, help="write the report here, not into DIR"
    )
    options = parser.parse_args(arguments)
    try:
        return _report(options.folder, options.out)
    except InputError as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _report(folder: Path, out: Path | None) -> int:
    run = load(folder)
    try:
        written = write_report(run, out)
    except OSError as error:
        print_summary(run)
        remedy = "" if out else "; write it elsewhere with --out FILE.html"
        reason = printable(f"{error.filename}: {error.strerror}")
        print(f"error: cannot write {reason}{remedy}", file=sys.stderr)
        return 1
    print_summary(run)
    if out:
        print(f"Report in {printable(written)}")
    return 0


def _page(text: str) -> Path:
    """Only a page may be overwritten, so that a slip cannot cost a file of the run."""
    path = as_path(text)
    if path.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError("expected a file name that ends in .html")
    return path


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name need not fit the locale
    sys.exit(main())
