"""A run's results as files for other programs: JSON, Markdown, LaTeX and SVG."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.core.files import write_file
from experiments.report.listings import Cell, Table, candidates_table
from experiments.report.plots import charts_of
from experiments.report.svg import as_svg
from experiments.terminal.answer import baseline_name
from tetrisai.inputs import printable

if TYPE_CHECKING:
    from experiments.results import Results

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
        "∞": r"$\infty$",
    }
)


def export(run: "Results", folder: Path) -> list[Path]:
    """Write what the run has so far into a folder, and return the files."""
    files = {f"{name}.svg": as_svg(chart) for name, chart in charts_of(run).items()}
    if (table := candidates_table(run, len(run.candidates))).rows:
        state = "" if run.verdict else "Provisional. "
        caption = f"{state}{run.title}. The baseline is {baseline_name(run)}. {table.caption}"
        files["ranking.md"] = as_markdown(table, caption)
        files["ranking.tex"] = as_latex(table, caption)
    if run.best_weights:
        files["weights.json"] = json.dumps(run.best_weights, indent=2) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_file(folder / name, text.encode())
    return [folder / name for name in files]


def as_markdown(table: Table, caption: str) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", text)

    headings, *rows = _texts(table, escaped)
    rule = [":--" if side == "l" else "--:" for side in _sides(table)]
    lines = (f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows))
    return "\n".join([*lines, "", escaped(printable(caption)), ""])


def as_latex(table: Table, caption: str) -> str:
    """A `tabular` that needs no package, under its caption as a comment."""

    def escaped(text: str) -> str:
        # A hyphen within a name is no minus sign.
        return re.sub(r"(?<=\w)\$-\$", "-", text.translate(_LATEX))

    headings, *rows = (" & ".join(cells) + r" \\" for cells in _texts(table, escaped))
    begin, rule = rf"\begin{{tabular}}{{{_sides(table)}}}", r"\hline"
    lines = [f"% {printable(caption)}", begin, rule, headings, rule, *rows, rule, r"\end{tabular}"]
    return "\n".join([*lines, ""])


def _texts(table: Table, escaped: Callable[[str], str]) -> list[Sequence[str]]:
    headings = table.headings
    rows = ([_in_one_line(row[heading]) for heading in headings] for row in table.rows)
    return [[escaped(printable(text)) for text in row] for row in (headings, *rows)]


def _in_one_line(cell: Cell) -> str:
    return f"{cell.text} ({cell.detail})" if cell.detail else cell.text


def _sides(table: Table) -> str:
    return "".join("l" if table.rows[0][each].tone == "words" else "r" for each in table.headings)
