"""Boards in fumen, the code in which players of this game pass positions on."""

import logging
import re
from contextlib import suppress
from urllib.parse import unquote

from tetrisai.board import EMPTY, Board
from tetrisai.errors import InputError
from tetrisai.guideline.picture import GARBAGE
from tetrisai.guideline.rules import PIECES, WIDTH

log = logging.getLogger(__name__)

_START = r"[vmd]1\d\d@"
_FUMEN = re.compile(rf"{_START}(?:(?!{_START})[\w+/?\s])*", re.ASCII)
_ROWS = 23


def fumens_in(text: str) -> list[str]:
    """Alone, or at the end of an address. Each comes with the words that follow it."""
    return _FUMEN.findall(unquote(text))


def stack_from_text(text: str, least_height: int) -> Board:
    """The first page of a fumen, or rows that lie on the floor."""
    if not (fumens := fumens_in(text)):
        return Board.from_text(text, least_height=least_height)
    try:
        from py_fumen_py import decode
    except ImportError:
        raise InputError("to read a fumen, install its library: pip install py-fumen-py") from None
    if len(fumens) > 1:
        log.warning("Of these %d fumens, only the first is used.", len(fumens))
    words, letters = fumens[0].split(), {"_": EMPTY, **{piece: piece for piece in PIECES}}
    for code in (words[0], "".join(words)):  # a mail or a chat may have broken it into lines
        with suppress(Exception):  # the library has no error of its own
            field = decode(code)[0].field
            break
    else:
        raise InputError("this fumen is damaged, or not of version 115")
    return Board.from_text(
        "".join(letters.get(field.at(x, y).name, GARBAGE) for x in range(WIDTH))
        for y in reversed(range(_ROWS))
    )
