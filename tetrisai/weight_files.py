"""Weights as other programs save them. Those that have names play as a linear evaluator."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tetrisai.errors import InputError, letters_of
from tetrisai.inputs import Document, read_text
from tetrisai.inputs.tree import Node

HOW_TO_WRITE = (
    "Bare numbers do not say what they weigh, so give each the name of its feature, in a JSON, "
    'YAML or CSV file such as {"aggregate_height": -0.5, "holes": -0.4}. Or name a preset, the '
    "best.yaml of a run, or 'file.py:function'"
)

_NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_Rows = list[tuple[int, list[str]]]  # each with the number of its line
_Pair = tuple[int, str, str]  # a line, a name and a number


def is_named_weights(data: object) -> bool:
    """Whether a file that names no evaluator holds `weights`, or only names with numbers."""
    if not isinstance(data, Mapping) or {"evaluator", "problem"} & set(map(letters_of, data)):
        return False
    return "weights" in data or all(_NUMBER.fullmatch(str(value)) for value in data.values())


def read_table(path: Path) -> Document:
    """A row of names above a row of numbers, or a column of each, with or without a heading."""
    lines = read_text(path).splitlines()
    delimiter = next((mark for mark in "\t;" if any(mark in line for line in lines)), ",")
    try:
        table = enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1)
        rows = [(line, [*map(str.strip, row)]) for line, row in table if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not (pairs := _across(rows) or _down(rows)):
        forms = "a row of names above one row of numbers, or a name and a number in each row"
        raise InputError(f"{path} must hold {forms}")
    nodes: dict[Any, Node] = {}
    for line, name, number in pairs:
        if name in nodes:
            raise InputError(f"{path}:{line}: the weight '{name}' is repeated")
        # A spreadsheet that separates with semicolons does so because its decimals have commas.
        nodes[name] = Node(number.replace(",", ".") if delimiter == ";" else number, line)
    return Document(str(path), Node({name: node.data for name, node in nodes.items()}, 1, nodes))


def refuse_analyzer_race(data: Mapping[str, Any]) -> None:
    """Tetris Analyzer describes a race in YAML too. Say how one is written here."""
    if {"boardevaluatorid", "parametername"} & set(map(letters_of, data)):
        raise InputError(
            "this is a race of Tetris Analyzer. Here a race is a config for `tetrisai sweep`: "
            "{problem: {evaluator: tengstrand-1.2, board: 10x12, generator: lcg}, "
            "search: {parameters: {area_width_1: [4, 5, 6]}}}"
        )


def _across(rows: _Rows) -> list[_Pair]:
    """A column without a name is an index, as pandas writes."""
    if len(rows) != 2 or len(rows[0][1]) != len(rows[1][1]):
        return []
    (line, names), (_, numbers) = rows
    return _checked([(line, *pair) for pair in zip(names, numbers, strict=True) if pair[0]])


def _down(rows: _Rows) -> list[_Pair]:
    filled = [(line, [cell for cell in row if cell]) for line, row in rows]
    if filled and not (len(filled[0][1]) == 2 and _NUMBER.fullmatch(filled[0][1][1])):
        del filled[0]  # a heading
    if any(len(cells) != 2 for _, cells in filled):
        return []
    return _checked([(line, name, number) for line, (name, number) in filled])


def _checked(pairs: list[_Pair]) -> list[_Pair]:
    fit = (_NUMBER.fullmatch(number) and not _NUMBER.fullmatch(name) for _, name, number in pairs)
    return pairs if all(fit) else []
