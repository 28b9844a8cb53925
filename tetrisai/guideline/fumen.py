"""Boards in fumen, the code in which players of this game pass positions on.

A fumen is a number in base 64, lowest digit first. It begins with the field of its first page, as
runs of equal cells, from the top left to the end of a garbage row that waits under the floor.
"""

import logging
import re
from string import ascii_lowercase, ascii_uppercase, digits
from urllib.parse import unquote

from tetrisai.board import EMPTY, Board
from tetrisai.errors import InputError
from tetrisai.guideline.picture import GARBAGE
from tetrisai.guideline.rules import WIDTH

log = logging.getLogger(__name__)

_START = r"[vmdVMD]1\d\d@"
_FUMEN = re.compile(rf"{_START}(?:(?!{_START})[a-zA-Z\d+/?\s])*", re.ASCII)
_DIGITS = ascii_uppercase + ascii_lowercase + digits + "+/"
_ROWS = {"115": 23, "110": 21}  # by version
_CELLS = dict(enumerate(f"{EMPTY}ILOZTJS{GARBAGE}", start=8))  # as changes from an empty page


def fumens_in(text: str) -> list[str]:
    """Alone, or at the end of an address. Each comes with the words that follow it."""
    return _FUMEN.findall(unquote(text))


def stack_from_text(text: str, least_height: int, usual_width: int = WIDTH) -> Board:
    """The first page of a fumen, or rows that lie on the floor."""
    if len(fumens := fumens_in(text)) > 1:
        log.warning("Of these %d fumens, only the first is used.", len(fumens))
    rows = _first_field(fumens[0]) if fumens else text
    return Board.from_text(rows, least_height=least_height, usual_width=usual_width)


def _first_field(fumen: str) -> list[str]:
    """Its rows, from the top of the stack down."""
    version, _, code = fumen[1:].partition("@")
    if version not in _ROWS:
        raise InputError(f"this fumen is of version {version}; save it again as version 115")
    size, cells = WIDTH * (_ROWS[version] + 1), ""
    # fumen breaks a long code with question marks, and a mail or a chat into lines.
    numbers = map(_DIGITS.index, re.sub(r"[?\s]", "", code))
    for low, high in zip(numbers, numbers, strict=False):
        kind, repeats = divmod(low + len(_DIGITS) * high, size)
        if len(cells) >= size or kind not in _CELLS:
            break
        cells += _CELLS[kind] * (repeats + 1)
    if len(cells) != size:
        raise InputError("this fumen is damaged, or cut short")
    rows = [cells[start : start + WIDTH] for start in range(0, size - WIDTH, WIDTH)]
    top = next((y for y, row in enumerate(rows) if row.strip(EMPTY)), -1)
    return rows[top:]
