"""A run's results as files for other programs: JSON, Markdown, LaTeX and SVG."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from experiments.core.files import write_file
from experiments.presentation.answer import answer_of
from experiments.presentation.cells import Table
from experiments.presentation.listings import candidates_table
from experiments.presentation.view import View
from experiments.report.plots import charts_of
from experiments.report.svg import as_svg
from experiments.results import Results
from tetrisai.inputs import printable

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~]")
_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": "$<$",
        ">": "$>$",
        "|": "$|$",
        "-": "$-$",
        "–": "--",
        "×": r"$\times$",
        "†": r"$\dagger$",
        "∞": r"$\infty$",
    }
)


def export(run: Results, folder: Path) -> list[Path]:
    """Write what the run has so far into a folder, and return the files."""
    view = View.of(run)
    files = {f"{name}.svg": as_svg(chart) for name, chart in charts_of(view).items()}
    if (table := candidates_table(view, view.leading(len(view.candidates)))).rows:
        state = "" if run.verdict else "Provisional. "
        about = f"{state}{run.title}. The baseline is {answer_of(view).baseline}."
        table = Table(table.rows, printable(f"{about} {table.caption}"))
        files |= {"ranking.md": as_markdown(table), "ranking.tex": as_latex(table)}
    if run.best_weights:
        files["weights.json"] = json.dumps(run.best_weights, indent=2) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_file(folder / name, text.encode())
    return [folder / name for name in files]


def as_markdown(table: Table) -> str:
    escaped = partial(_MARKDOWN.sub, r"\\\g<0>")
    headings, *rows = _texts(table, escaped)
    rule = [":--" if table.has_words(heading) else "--:" for heading in table.headings]
    lines = (f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows))
    return "\n".join([*lines, "", escaped(table.note), ""])


def as_latex(table: Table) -> str:
    """A `tabular` that needs no package, under its caption as a comment."""
    # A hyphen within a name is no minus sign.
    texts = _texts(table, lambda text: re.sub(r"(?<=\w)\$-\$", "-", text.translate(_LATEX)))
    headings, *rows = (" & ".join(cells) + r" \\" for cells in texts)
    sides = "".join("l" if table.has_words(heading) else "r" for heading in table.headings)
    begin, rule = rf"\begin{{tabular}}{{{sides}}}", r"\hline"
    lines = [f"% {table.note}", begin, rule, headings, rule, *rows, rule, r"\end{tabular}"]
    return "\n".join([*lines, ""])


def _texts(table: Table, escaped: Callable[[str], str]) -> list[list[str]]:
    headings = table.headings
    rows = ([str(row[heading]) for heading in headings] for row in table.rows)
    return [[escaped(printable(text)) for text in row] for row in (headings, *rows)]
