"""Tables as spreadsheets and pandas save them, as rows of texts."""

import csv
import re
from collections.abc import Mapping
from typing import Any

from tetrisai.errors import InputError

Rows = list[tuple[int, list[str]]]  # each with the number of its line


def csv_rows(text: str) -> Rows:
    """The cells may be parted by commas, semicolons or tabs."""
    text = re.sub(r'^"?sep=.*|^```.*', "", text, flags=re.MULTILINE)  # Excel's hint; a code fence
    delimiter = next((mark for mark in "\t;" if mark in text), ",")
    # A spreadsheet that separates with semicolons does so because its decimals have commas.
    decimals = r"\d+,\d+" if delimiter == ";" else r"(?![1-9]\d?\d?,\d{3}$)\d+,\d+"
    has_comma = re.compile(rf"\W?{decimals}(e.*)?", re.IGNORECASE).fullmatch
    rows = csv.reader(text.splitlines(keepends=True), delimiter=delimiter, skipinitialspace=True)
    try:
        table = [(rows.line_num, [*map(str.strip, row)]) for row in rows]
    except csv.Error as error:
        raise InputError(f"line {rows.line_num} is not CSV: {error}") from None
    return [(n, [c.replace(",", ".") if has_comma(c) else c for c in row]) for n, row in table]


def json_rows(data: Any) -> Rows:
    """A list of rows or of records, or columns by their labels. Other data has none."""
    table: list[Any] = []
    if isinstance(data, list) and all(isinstance(row, list) for row in data):
        table = data
    elif isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
        names = [*dict.fromkeys(name for row in data for name in row)]
        table = [names, *([*map(row.get, names)] for row in data)]
    elif isinstance(data, Mapping) and all(isinstance(each, Mapping) for each in data.values()):
        labels = dict.fromkeys(label for column in data.values() for label in column)
        table = [["", *data], *([k, *(column.get(k) for column in data.values())] for k in labels)]
    return [(1, ["" if cell is None else str(cell) for cell in row]) for row in table]
