"""A run's results as files for other programs: JSON, Markdown, LaTeX and SVG."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from experiments.core.files import write_file
from experiments.presentation.answer import answer_of
from experiments.presentation.cells import Table
from experiments.presentation.explanation import explanation_of
from experiments.presentation.listings import candidates_table, instances_table
from experiments.presentation.view import View
from experiments.report.charts import Chart
from experiments.report.latex import as_latex
from experiments.report.plots import charts_of
from experiments.report.svg import as_svg
from experiments.results import Results
from tetrisai.inputs import printable

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~]")


def export(run: Results, folder: Path) -> list[Path]:
    """Write what the run has so far into a folder, and return the files."""
    view = View.of(run)
    tables = {name: table for name, (_, table) in explanation_of(view).items()}
    if (table := candidates_table(view, view.leading(len(view.candidates)))).rows:
        state = "" if run.verdict else "Provisional. "
        about = f"{state}{run.title}. The baseline is {answer_of(view).baseline}."
        tables["ranking"] = Table(table.rows, f"{about} {table.caption}")
    if len(run.instances):
        tables["instances"] = instances_table(view, len(run.instances))
    weights = {"weights.json": json.dumps(run.best_weights, indent=2) + "\n"}
    return write_all(folder, charts_of(view), tables, weights if run.best_weights else {})


def write_all(
    folder: Path, charts: Mapping[str, Chart], tables: Mapping[str, Table], texts: Mapping[str, str]
) -> list[Path]:
    """Charts and tables are by the stems of their files."""
    files = {f"{name}.svg": as_svg(chart) for name, chart in charts.items()}
    for name, table in tables.items():
        files |= {f"{name}.md": as_markdown(table), f"{name}.tex": as_latex(table)}
    files |= texts
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_file(folder / name, text.encode())
    return [folder / name for name in files]


def as_markdown(table: Table) -> str:
    def escaped(text: object) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(text))

    headings = table.headings
    rows = ([escaped(str(row[heading])) for heading in headings] for row in table.rows)
    rule = [":--" if table.has_words(heading) else "--:" for heading in headings]
    lines = (f"| {' | '.join(cells)} |" for cells in (map(escaped, headings), rule, *rows))
    return "\n".join([*lines, "", escaped(table.note), ""])
