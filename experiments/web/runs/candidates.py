"""A run's candidates: filtered, sorted and cut into pages, and any two set against each other."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.report.listings import Cell, Table, candidate_rows, gain_cell, score_cell, words
from experiments.report.style import sentence_case
from experiments.results import Results
from tetrisai.errors import InputError, match_name
from tetrisai.inputs import as_number
from tetrisai.runs import find_candidate

_ROWS_A_PAGE = 50
_BOUND = re.compile(r"([^<>]+)([<>])(=?)([^<>]+)")
_SIDES = {"<": "lt", ">": "gt", "<=": "le", ">=": "ge"}


@dataclass(frozen=True)
class Excerpt:
    table: Table
    names: list[str]  # of its rows
    sort_keys: dict[str, str]  # by heading
    page: int
    pages: int


@dataclass(frozen=True)
class Pair:
    names: tuple[str, str]
    finding: str
    figures: list[tuple[str, Cell]]
    weights: Table  # those that differ


def table_of(run: Results, wanted: str, order: str, page: str | None) -> Excerpt:
    """`order` is a column, with a minus sign before it for falling order."""
    if run.candidates.empty:
        return Excerpt(Table([]), [], {}, 1, 1)
    rows = run.candidates.assign(place=range(1, len(run.candidates) + 1))
    rows = rows.set_axis(rows["place"].to_numpy())
    try:
        rows = _filtered(rows, wanted)
    except InputError as error:
        return Excerpt(Table([], sentence_case(str(error))), [], {}, 1, 1)
    if (column := order.removeprefix("-")) in rows:
        rows = rows.sort_values(column, ascending=column == order, kind="stable", key=_comparable)

    pages = max(math.ceil(len(rows) / _ROWS_A_PAGE), 1)
    number = min(max(int(page), 1), pages) if page and re.fullmatch(r"\d{1,9}", page) else 1
    shown = rows.iloc[(number - 1) * _ROWS_A_PAGE : number * _ROWS_A_PAGE]
    searched = [name for name in dict.fromkeys(run.parameters.get("name", ())) if name in rows]
    cells = [
        own | {name: Cell(formatting.weight(row[name])) for name in searched}
        for own, row in zip(candidate_rows(run, shown), shown.to_dict("records"), strict=True)
    ]
    caption = f"{len(rows):,} of {formatting.count(len(run.candidates), 'candidates')}."
    if not run.metric.exact:
        caption += (
            " Intervals are at 95%; those of differences allow for the number of comparisons."
        )
    sort_keys = _sort_keys(run) | {name: name for name in searched}
    return Excerpt(Table(cells, caption), list(shown["name"]), sort_keys, number, pages)


@lru_cache(maxsize=1)
def pair_of(run: Results, first: str | None, second: str | None) -> Pair | None:
    """One that is not named is the baseline."""
    if not (first or second) or run.candidates.empty:
        return None
    names = first or BASELINE, second or BASELINE
    rows = run.candidates.set_index("name")
    try:
        a, b = (rows.loc[find_candidate(name, rows.index)].to_dict() for name in names)
        estimate, low, high = run.difference(*names)
    except InputError as error:
        return Pair(names, sentence_case(str(error)), [], Table([]))

    finding = "These two cannot be told apart."
    if low > 0 or high < 0:
        better, worse = names if (low > 0) == run.metric.higher_is_better else names[::-1]
        finding = f"'{better}' is better than '{worse}'."
    figures = [
        (f"A: {names[0]}", score_cell(a)),
        (f"B: {names[1]}", score_cell(b)),
        ("A less B", gain_cell(estimate, low, high)),
    ]
    values = {
        name: (formatting.weight(a.get(name)), formatting.weight(b.get(name)))
        for name in run.parameters.get("name", ())
    }
    weights = [
        {"Parameter": words(name), "A": Cell(ours), "B": Cell(theirs)}
        for name, (ours, theirs) in values.items()
        if ours != theirs
    ]
    return Pair(names, finding, figures, Table(weights))


def _filtered(rows: pd.DataFrame, wanted: str) -> pd.DataFrame:
    """Each word is part of a name or a status, or is a bound such as `score>800`."""
    for word in re.sub(r"\s*([<>]=?)\s*(?=[-−.\d])", r"\1", wanted).split():
        texts = (rows["name"] + " " + rows["status"]).str.casefold()
        named = texts.str.contains(word.casefold(), regex=False)
        if named.any() or not (bound := _BOUND.fullmatch(word)):
            rows = rows[named]
        else:
            name = match_name(bound[1], rows.columns, "column")
            column = pd.to_numeric(rows[name], errors="coerce")
            rows = rows[getattr(column, _SIDES[bound[2] + bound[3]])(as_number(bound[4]))]
    return rows


def _comparable(column: "pd.Series[str]") -> "pd.Series[str]":
    """A choice may mix numbers and texts, which have no common order."""
    return column.map(str, na_action="ignore") if column.dtype == object else column


def _sort_keys(run: Results) -> dict[str, str]:
    return {
        "#": "place",
        "Candidate": "name",
        sentence_case(run.metric.label): "score",
        "Difference from the baseline": "difference",
        "On fresh seeds": "confirmed_score",
        sentence_case(run.unit): run.unit,
        "Estimator": "estimator",
        "Status": "status",
    }
