"""A run's candidates: filtered, sorted and cut into pages, and any two set against each other."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pandas as pd

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.presentation.answer import advice
from experiments.presentation.cells import Cell, Estimate, Table, value_cell, words
from experiments.presentation.listings import candidates_table
from experiments.presentation.view import Entry, View
from tetrisai.errors import InputError, match_name
from tetrisai.inputs import as_number
from tetrisai.runs import find_candidate

_ROWS_A_PAGE = 50
_OF_THE_SEARCH = (
    "These are scores of the search, and no verdict. The 95% interval holds for a pair chosen "
    "beforehand. One chosen for its scores is flattered by luck."
)
_SIDES = {"<": "lt", ">": "gt", "<=": "le", ">=": "ge", "≤": "le", "≥": "ge"}
_SCALES = {word: scale for scale, word in formatting.LARGE}
# As the page prints a figure: 4,000,000 or 4.56 million. People also group digits with spaces.
_FIGURE = (
    r"(?:(?P<grouped>[-−+]?\d{1,3}(?:[,\s'’]\d{3})+(?:\.\d+)?)|(?P<plain>\S+?))"
    rf"(?:\s*(?P<scale>{'|'.join(_SCALES)}))?(?!\S)"
)


def excerpt_of(view: View, query: Mapping[str, str]) -> dict[str, Any]:
    """The query's `sort` is a column or #, with a minus sign before it for falling order."""
    run, order, page = view.run, query.get("sort", ""), query.get("page", "")
    everyone = run.candidates.assign(**{"#": run.candidates.index + 1})
    searched = [name for name in view.searched if name in run.candidates]
    fixed = ("#", "difference", run.unit, "estimator", "status")
    columns = {formatting.capitalised(key): key for key in fixed} | {"Candidate": "name"}
    columns |= {formatting.capitalised(run.metric.label): "score", "Elo": "elo"}
    columns |= {formatting.capitalised(s["label"]): s["column"] for s in view.scores_of_note}
    columns["On fresh seeds"] = "confirmed_score"
    parameters = {name + " (parameter)" * (name in columns): name for name in searched}
    columns |= parameters
    try:
        rows = _filtered(everyone, query.get("filter", ""), columns)
        count = f"{len(rows):,} of {formatting.count(len(view.candidates), 'candidates')}."
    except InputError as error:
        rows, count = everyone[:0], formatting.sentence(error)
    if (column := order.removeprefix("-")) in rows:
        rows = rows.sort_values(column, ascending=column == order, kind="stable", key=_comparable)
    pages = max(math.ceil(len(rows) / _ROWS_A_PAGE), 1)
    number = min(max(int(page), 1), pages) if re.fullmatch(r"\d{1,9}", page) else 1
    shown = [view.candidates[at] for at in rows.index[(number - 1) * _ROWS_A_PAGE :][:_ROWS_A_PAGE]]
    table = candidates_table(view, shown)
    cells = [
        {**own, **{heading: value_cell(entry.row[name]) for heading, name in parameters.items()}}
        for own, entry in zip(table.rows, shown, strict=True)
    ]
    table = Table(cells, f"{count} {table.caption}" if shown else count)
    return {"table": table, "sort_keys": columns, "page": number, "pages": pages}


@lru_cache(maxsize=1)
def pair_of(view: View, first: str | None, second: str | None) -> dict[str, Any] | None:
    """One that is not named is the baseline."""
    if not (first or second) or not view.candidates:
        return None
    names = first or BASELINE, second or BASELINE
    try:
        a, b = (view.by_name[find_candidate(name, view.by_name)] for name in names)
        tested = _as_tested(view, a, b)
        gap = tested or Estimate(*view.run.difference(*names))
    except InputError as error:
        return {"names": names, "finding": formatting.sentence(error), "tiles": []}

    finding = "These two cannot be told apart."
    if gap.low > 0 or gap.high < 0:
        better, worse = names if (gap.low > 0) == view.run.metric.higher_is_better else names[::-1]
        finding = f"'{better}' is better than '{worse}'."
    note = "" if view.run.metric.exact else _OF_THE_SEARCH
    if tested and (verdict := view.run.verdict):  # which also weighs limits and an SPRT
        finding, note = advice(verdict), "These are the verdict's two, with its figures."
    tiles = [
        (f"{side}: {entry.name}", (entry.final if tested else entry.score).as_score())
        for side, entry in {"A": a, "B": b}.items()
    ]
    tiles.append(("A less B", gap.as_gain()))
    weights = [
        {"Parameter": words(name), "A": Cell(ours), "B": Cell(theirs)}
        for name, ours, theirs in view.differences(a, b)
    ]
    found = {"finding": finding, "tiles": tiles, "weights": Table(weights), "note": note}
    return {"names": names, **found}


def _as_tested(view: View, a: Entry, b: Entry) -> Estimate | None:
    """A less B by the verdict, if it is about these two players."""
    if not (verdict := view.run.verdict) or verdict.gain_low is None:
        return None
    pair = [entry.row["digest"] for entry in (a, b)]
    finalists = [view.by_name[name].row["digest"] for name in (verdict.leader, BASELINE)]
    if pair not in (finalists, finalists[::-1]):
        return None
    gain = Estimate.of(vars(verdict), "gain")
    is_gain = (pair == finalists) == view.run.metric.higher_is_better
    return gain if is_gain else Estimate(-gain.value, -gain.high, -gain.low)


def _filtered(everyone: pd.DataFrame, wanted: str, headings: Mapping[str, str]) -> pd.DataFrame:
    """Each word is part of a name or a status, or is a bound such as `score>800`."""
    if everyone.empty:
        return everyone
    columns = {h: name for h, name in headings.items() if name in everyone}
    columns |= {name: name for name in everyone.columns}
    known = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))
    term = rf"(?P<column>{known}|[^\s<>≤≥]+)\s*(?P<side>[<>]=?|[≤≥])\s*{_FIGURE}|\S+"
    texts, kept = (everyone["name"] + " " + everyone["status"]).str.casefold(), everyone.index
    for found in re.finditer(term, wanted, re.IGNORECASE):
        if not (meets := texts.str.contains(found[0].casefold(), regex=False)).any():
            meets = _within(everyone, found, columns)
        kept = kept[meets[kept]]
    return everyone.loc[kept]


def _within(rows: pd.DataFrame, bound: re.Match[str], columns: Mapping[str, str]) -> pd.Series:
    if not (given := bound["column"]):
        raise InputError(f"no name or status has {bound[0]!r}, and it is no bound like score>800")
    in_any_case = {heading.casefold(): name for heading, name in columns.items()}
    name = columns.get(given) or in_any_case.get(given.casefold())
    name = name or match_name(given, rows.columns, "column")
    if (numbers := pd.to_numeric(rows[name], errors="coerce")).isna().all():
        raise InputError(f"the column '{name}' has no numbers")
    figure = bound["plain"] or re.sub(r"[,\s'’]", "", bound["grouped"])
    limit = as_number(figure) * _SCALES.get((bound["scale"] or "").lower(), 1)
    within: pd.Series = getattr(numbers, _SIDES[bound["side"]])(limit)
    return within


def _comparable(column: "pd.Series[str]") -> "pd.Series[str]":
    """A choice may mix numbers and texts, which have no common order."""
    return column.map(str, na_action="ignore") if column.dtype == object else column
