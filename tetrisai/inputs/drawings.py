"""Boards as people and other programs draw them.

All are read by one rule. Take away what is around the cells: quotes, brackets, a frame, separators.
The blank symbol that most rows have is the empty cell, and the other symbols are filled cells.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from tetrisai.errors import DASHES, InputError, shorten
from tetrisai.inputs.tables import csv_rows, json_rows

_LETTERS = "OISZLJTX"
_BLANKS = ("-._·", "0", "□◻▢░○", "⬜⚪", "⬛⚫")  # those in one group may be mixed
_ANY_BLANK = {*"".join(_BLANKS)}
_WALLS = "|│┃║"
_RULE = re.compile(r"[-=_+#~|\u2500-\u257f ]+")
_FORM = "Draw the rows top first, with - for an empty cell and X for a filled one, as in XX--X-XXXX"

# What clings to rows that were copied from a program, a chat or a file with a byte order mark
_DEBRIS = re.compile(
    r"```\w*|^sep=.$|^[ \t]*\w+ *= *|^> |^ *\d+ *(?=[|│])|\x1b\[[\d;]*m|[\ufeff\u200b\ufe0f]",
    re.MULTILINE,
)
_PACKAGING = " \t\xa0\"'`“”,;[](){}"
_QUOTED_BLANK = re.compile(r"(?<=[\[,])\s*(['\"]) ?\1(?=\s*[\],])")
_NESTING = re.compile(r"[\[{(]\s*[\[{(]")
_INNER_LIST = re.compile(r"[\[{(]([^\[\]{}()]+)[\]})]")
_ROW_BREAKS = (r"[\"']\s*,\s*[\"']", "[;/]", r"\\n")
_SEPARATOR = re.compile(r"[\s,;\"']+")
_NOTHING = re.compile(r"0+(\.0*)?(e\+00)?|false|none|null", re.IGNORECASE)
_SOMETHING = re.compile(r"\d+(\.0*)?(e\+00)?|true", re.IGNORECASE | re.ASCII)
_NARROWEST = 4
_NARROWEST_DOUBLED = 16


def read_drawing(text: str | Iterable[str], usual_width: int) -> list[str]:
    """Rows of equal length, with `-` for an empty cell, and a piece's letter or `X` for another."""
    lines = _without_rules(given := _lines(text))
    if not lines:
        raise InputError("the board has no rows")
    has_letters = any(cell in _LETTERS for line in lines for cell in line.upper())
    hash_walls = has_letters or _has_hash_walls(lines, lines != given, usual_width)
    rows = [_inside(line, _WALLS + "#" * hash_walls) for line in lines]
    if rows != lines and not any(_presence(group, rows)[0] for group in _BLANKS):
        blanks = " "  # which only walls can show
    else:
        rows = [_unseparated(row) for row in rows]
        blanks = max(_BLANKS, key=lambda group: _presence(group, rows))
    rows = _undoubled(rows)
    # The odd row out is the one to blame, even if it comes first.
    [(width, _)] = Counter(map(len, rows)).most_common(1)
    for y, row in enumerate(rows):
        for cell in row:
            if cell not in blanks and not _fills(cell, has_letters):
                raise row_error(y, lines[y], f"has {cell!r}. {_FORM}")
        if len(row) != width:
            raise row_error(y, lines[y], f"has {len(row)} cells where others have {width}")
    return ["".join("-" if cell in blanks else _letter(cell) for cell in row) for row in rows]


def row_error(y: int, line: str, fault: str) -> InputError:
    return InputError(f"row {y + 1} from the top, {shorten(line)!r}, {fault}", (y,))


def _lines(text: str | Iterable[str]) -> list[str]:
    parts = list(text) if isinstance(text, Iterable) and not isinstance(text, str) else [text]
    if not all(isinstance(part, str) for part in parts):
        raise InputError("a board as text must be a string or a list of strings")
    whole = _DEBRIS.sub("", "\n".join(parts)).translate(DASHES)
    whole = _from_table(_QUOTED_BLANK.sub("0", whole))
    # Of nested lists the innermost are the rows, wherever their lines break.
    lists = [each for each in _INNER_LIST.findall(whole) if len(each) >= _NARROWEST]
    lines = _unpacked(lists if len(lists) > 1 and _NESTING.search(whole) else whole.splitlines())
    for row_break in _ROW_BREAKS if len(lines) == 1 else ():
        rows = _unpacked(re.split(row_break, lines[0]))
        if len(rows) > 1 and min(map(len, rows)) >= _NARROWEST:
            return rows
    return lines


def _from_table(text: str) -> str:
    """A table without pandas' labels and a spreadsheet's blank cells. Other text stays as it is."""
    try:
        text = json.dumps(data := json.loads(text), ensure_ascii=False)
        rows = [row for _, row in json_rows(data)]
    except (ValueError, RecursionError):
        rows = [row for _, row in csv_rows(text) if row]
    is_printed = all(len(row) == 1 for row in rows)
    rows = [words for row in rows if (words := row[0].split() if is_printed else row)]
    if rows and _are_labels(labels := [*filter(None, rows[0])]):
        rows = [row[len(row) > len(labels) :] for row in rows[1:]]
    elif _are_labels([row[0] for row in rows]):
        rows = [row[1:] for row in rows]
    elif is_printed:
        return text
    symbols = {_symbol(cell) for row in rows for cell in row}
    if len(rows) < 2 or any(len(symbol) > 1 for symbol in symbols):
        return text
    blank = "" if symbols & _ANY_BLANK else "0"  # beside those, it follows a last comma
    return "\n".join(" ".join(cell or blank for cell in row) for row in rows)


def _are_labels(cells: list[str]) -> bool:
    numbers = [*map(str, range(len(cells) + 1))]
    countings = numbers[:-1], numbers[1:]
    return len(cells) >= _NARROWEST and (cells in countings or cells[::-1] in countings)


def _symbol(word: str) -> str:
    return "0" if _NOTHING.fullmatch(word) else "1" if _SOMETHING.fullmatch(word) else word


def _unpacked(lines: Iterable[str]) -> list[str]:
    return [inner for line in lines if (inner := line.strip(_PACKAGING))]


def _without_rules(lines: list[str]) -> list[str]:
    """A floor, and a lid above one, is a ruled line that could not be a row like the others."""

    def is_rule(line: str, others: Sequence[str]) -> bool:
        if not _RULE.fullmatch(line):
            return False
        is_solid = re.fullmatch(r"\|?#+\|?|#( #)+", line) is not None
        is_foreign = not set(line) <= {"#", " ", *"".join(others)}  # a hash may be a cell
        lacks_walls = all(other[0] in _WALLS for other in others) and line[0] not in _WALLS
        return is_solid or (bool(others) and (is_foreign or lacks_walls))

    if lines and is_rule(lines[-1], lines[1:-1] or lines[:-1]):
        lines = lines[:-1]
        if lines and is_rule(lines[0], lines[1:]):
            lines = lines[1:]
    return lines


def _has_hash_walls(lines: list[str], has_floor: bool, usual_width: int) -> bool:
    """Hashes at both ends of every row may also be the outer columns of a stack."""
    rows = [*map(_unseparated, lines)]
    if not all(row[0] == row[-1] == "#" for row in rows):
        return False
    if any(_fills(cell, has_letters=True) for cell in {*"".join(rows)} - _ANY_BLANK):
        return True
    is_bare, spare = not any("#" in row[1:-1] for row in rows), len(rows[0]) - usual_width
    # At the usual width, what looks like a floor under other hashes is a full row.
    return (has_floor and is_bare) if spare == 0 else (has_floor or is_bare or spare == 2)


def _inside(line: str, walls: str) -> str:
    return line[1:-1] if line[0] == line[-1] and line[0] in walls else line


def _presence(symbols: str, rows: Sequence[str]) -> tuple[int, int]:
    """In how many rows, and how often in the top one. Few rows are full, so most have a blank."""
    counts = [sum(map(row.count, symbols)) for row in rows]
    return sum(map(bool, counts)), counts[0]


def _unseparated(row: str) -> str:
    cells = [*map(_symbol, _SEPARATOR.split(row.strip()))]
    return "".join(cells) if len("".join(cells)) == len(cells) >= _NARROWEST else row


def _undoubled(rows: list[str]) -> list[str]:
    """A terminal draws a cell two symbols wide, to make it square. None does so with letters."""
    is_doubled = all(row[::2] == row[1::2] and len(row) >= _NARROWEST_DOUBLED for row in rows)
    symbols = set("".join(rows))
    is_drawn = not symbols <= set(_BLANKS[0]) and not any(map(str.isalnum, symbols))
    return [row[::2] for row in rows] if is_doubled and is_drawn else rows


def _fills(cell: str, has_letters: bool) -> bool:
    if cell == "#":
        return not has_letters  # or else it is a wall that has lost its partner
    return cell.upper() in _LETTERS + "G123456789*@" or unicodedata.category(cell) == "So"


def _letter(cell: str) -> str:
    return cell.upper() if cell.upper() in _LETTERS else "X"
