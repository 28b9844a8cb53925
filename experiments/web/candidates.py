"""A run's candidates: filtered, sorted and cut into pages, and any two set against each other."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pandas as pd

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.presentation.cells import Cell, Estimate, Table, value_cell, words
from experiments.presentation.listings import candidates_table
from experiments.presentation.view import View
from tetrisai.errors import InputError, match_name
from tetrisai.inputs import as_number
from tetrisai.runs import find_candidate

_ROWS_A_PAGE = 50
_BOUND = re.compile(r"([^<>]+)([<>]=?)([^<>]+)")
_SIDES = {"<": "lt", ">": "gt", "<=": "le", ">=": "ge"}


def excerpt_of(view: View, query: Mapping[str, str]) -> dict[str, Any]:
    """The query's `sort` is a column or #, with a minus sign before it for falling order."""
    run, order, page = view.run, query.get("sort", ""), query.get("page", "")
    try:
        rows = _filtered(run.candidates, query.get("filter", "") if view.candidates else "")
        count = f"{len(rows):,} of {formatting.count(len(view.candidates), 'candidates')}."
    except InputError as error:
        rows, count = run.candidates[:0], formatting.capitalised(str(error))
    if (column := order.removeprefix("-")) in rows:
        rows = rows.sort_values(column, ascending=column == order, kind="stable", key=_comparable)
    places = rows.index[::-1] if order == "-#" else rows.index
    pages = max(math.ceil(len(rows) / _ROWS_A_PAGE), 1)
    number = min(max(int(page), 1), pages) if re.fullmatch(r"\d{1,9}", page) else 1
    shown = [view.candidates[at] for at in places[(number - 1) * _ROWS_A_PAGE :][:_ROWS_A_PAGE]]
    table, searched = candidates_table(view, shown), [n for n in view.searched if n in rows]
    cells = [
        {**own, **{name: value_cell(entry.row[name]) for name in searched}}
        for own, entry in zip(table.rows, shown, strict=True)
    ]
    columns = ("#", "difference", run.unit, "estimator", "status")
    sort_keys = {formatting.capitalised(key): key for key in columns}
    sort_keys |= {"Candidate": "name", formatting.capitalised(run.metric.label): "score"}
    sort_keys |= {"On fresh seeds": "confirmed_score", **{name: name for name in searched}}
    table = Table(cells, f"{count} {table.caption}" if shown else count)
    return {"table": table, "sort_keys": sort_keys, "page": number, "pages": pages}


@lru_cache(maxsize=1)
def pair_of(view: View, first: str | None, second: str | None) -> dict[str, Any] | None:
    """One that is not named is the baseline."""
    if not (first or second) or not view.candidates:
        return None
    names = first or BASELINE, second or BASELINE
    try:
        a, b = (view.by_name[find_candidate(name, view.by_name)] for name in names)
        gap = Estimate(*view.run.difference(*names))
    except InputError as error:
        return {"names": names, "finding": formatting.capitalised(str(error)), "tiles": []}

    finding = "These two cannot be told apart."
    if gap.low > 0 or gap.high < 0:
        better, worse = names if (gap.low > 0) == view.run.metric.higher_is_better else names[::-1]
        finding = f"'{better}' is better than '{worse}'."
    tiles = [(f"A: {a.name}", a.score.as_score()), (f"B: {b.name}", b.score.as_score())]
    tiles.append(("A less B", gap.as_gain()))
    weights = [
        {"Parameter": words(name), "A": Cell(ours), "B": Cell(theirs)}
        for name, ours, theirs in view.differences(a, b)
    ]
    return {"names": names, "finding": finding, "tiles": tiles, "weights": Table(weights)}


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
            rows = rows[getattr(column, _SIDES[bound[2]])(as_number(bound[3]))]
    return rows


def _comparable(column: "pd.Series[str]") -> "pd.Series[str]":
    """A choice may mix numbers and texts, which have no common order."""
    return column.map(str, na_action="ignore") if column.dtype == object else column
