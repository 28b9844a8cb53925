"""Tables of weights, as spreadsheets and pandas save them. They play as a linear evaluator."""

import re
from collections.abc import Collection
from itertools import dropwhile, zip_longest
from typing import Any

from tetrisai.errors import DASHES, InputError, letters_of
from tetrisai.inputs import Document
from tetrisai.inputs.tables import Rows
from tetrisai.inputs.tree import Node

_FORMS = "a row of names above one row of numbers, or a name and a number in each row"
_NUMERIC = re.compile(r"[-+(]?[.,]?\d")  # what starts like this is meant as a number
_PANDAS_LABELS = ("", "index", "unnamed:0")


def weights_in(rows: Rows, source: str, known: Collection[str]) -> Document:
    """Each row counts, but for headings above the first that has a `known` name or a weight."""
    spellings = set(map(letters_of, known))

    def names_in(cells: Collection[str]) -> int:
        return sum(letters_of(cell) in spellings for cell in cells)

    def is_heading(row: tuple[int, list[str]]) -> bool:
        cells = [cell for cell in row[1] if letters_of(cell) not in _PANDAS_LABELS]
        return not names_in(cells) and (cells == ["0"] or not _has_number(cells))

    body = list(dropwhile(is_heading, (row for row in rows if any(row[1]))))
    if len(body) > 1 and not _has_number(body[0][1]) and not names_in(body[1][1]):
        across = zip_longest(*(cells for _, cells in body), fillvalue="")
        labelled = dropwhile(lambda column: letters_of(column[0]) in _PANDAS_LABELS, across)
        body = [(body[0][0], list(column)) for column in labelled if any(column)]
    columns = list(zip_longest(*(cells for _, cells in body), fillvalue=""))
    names = max(columns, key=lambda each: (names_in(each), not _has_number(each)), default=())
    if len(columns) > 2 and names is not columns[-1] and all(map(str.isdigit, columns[0])):
        del columns[0]  # it numbers the rows
    numbers = [column for column in columns if column is not names and _has_number(column)]
    if len(numbers) != 1 or _has_number(names[:1]):
        found = (
            "no names" if _has_number(names[:1]) else f"{len(numbers) or 'no'} numbers for a name"
        )
        raise InputError(f"{source} must hold {_FORMS}, and has {found}")
    nodes: dict[Any, Node] = {}
    for (line, _), name, number in zip(body, names, numbers[0], strict=True):
        if name in nodes:
            raise InputError(f"{source}:{line}: the weight '{name}' is repeated")
        nodes[name] = Node(number or None, line)
    return Document(source, Node({name: node.data for name, node in nodes.items()}, 1, nodes))


def _has_number(cells: Collection[str]) -> bool:
    return any(_NUMERIC.match(cell.translate(DASHES)) for cell in cells)
