"""Print the progress or the verdict of a run, and rebuild its report.html."""

import argparse
import sys
from functools import partial
from pathlib import Path

from experiments.report import write_report
from experiments.report.export import export
from experiments.results import Results
from experiments.terminal.summary import print_summary
from tetrisai.cli.command import execute
from tetrisai.errors import RunError
from tetrisai.inputs import as_path, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev, add = False, parser.add_argument
    add("folder", metavar="DIR", help="the run's folder; it may still be going")
    add("--out", metavar="FILE.html", type=_page, help="write the report here, not into DIR")
    add(
        "--export",
        metavar="FOLDER",
        help="write the weights as JSON, the tables as Markdown and LaTeX, and the figures as "
        "SVG into this folder; the report is then rebuilt only with --out",
    )


def run(options: argparse.Namespace) -> None:
    result, elsewhere = Results.load(options.folder), options.out or options.export
    try:
        exported = export(result, as_path(options.export)) if options.export else []
        if options.out or not options.export:
            write_report(result, options.out)
    except OSError as error:
        remedy = "" if elsewhere else "; write it elsewhere with --out FILE.html"
        raise RunError(f"cannot write {error.filename}: {error.strerror}{remedy}") from None
    finally:
        print_summary(result, whole=True)
    if options.out:
        print(f"Report in {printable(options.out)}")
    if options.export:
        names = ", ".join(path.name for path in exported) or "nothing yet"
        print(f"Exported to {printable(options.export)}: {names}")


def _page(text: str) -> Path:
    """Only a page may be overwritten, so that a slip cannot cost a file of the run."""
    path = as_path(text)
    if path.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError("expected a file name that ends in .html")
    return path


main = partial(execute, "experiments.report.__main__")

if __name__ == "__main__":
    sys.exit(main())
