"""Print the progress or the verdict of a run, and rebuild its report.html."""

import argparse
import sys
from functools import partial
from pathlib import Path

from experiments.report import write_report
from experiments.results import load
from experiments.terminal import print_summary
from tetrisai.cli.command import execute
from tetrisai.errors import RunError
from tetrisai.inputs import as_path, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.add_argument("folder", metavar="DIR", help="the run's folder; it may still be going")
    parser.add_argument(
        "--out", metavar="FILE.html", type=_page, help="write the report here, not into DIR"
    )


def run(options: argparse.Namespace) -> None:
    result = load(options.folder)
    try:
        written = write_report(result, options.out)
    except OSError as error:
        print_summary(result)
        remedy = "" if options.out else "; write it elsewhere with --out FILE.html"
        raise RunError(f"cannot write {error.filename}: {error.strerror}{remedy}") from None
    print_summary(result)
    if options.out:
        print(f"Report in {printable(written)}")


def _page(text: str) -> Path:
    """Only a page may be overwritten, so that a slip cannot cost a file of the run."""
    path = as_path(text)
    if path.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError("expected a file name that ends in .html")
    return path


main = partial(execute, "experiments.report.__main__")

if __name__ == "__main__":
    sys.exit(main())
