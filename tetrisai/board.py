"""The board as a value, and its forms as text, as an array and as bitmasks."""

import logging
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tetrisai.errors import InputError
from tetrisai.inputs import describe
from tetrisai.inputs.drawings import read_drawing, row_error

WIDTHS = range(4, 25)
HEIGHTS = range(4, 61)

EMPTY = "-"
WALL = "#"
_FILLED = "X"
_LETTERS = frozenset("OISZLJT" + _FILLED)
_AS_BITS = str.maketrans({EMPTY: "0"} | dict.fromkeys(_LETTERS, "1"))
_AS_CELLS = str.maketrans("01", EMPTY + _FILLED)
_ROWS_ABOVE = 4  # the tallest piece, on a column that reaches the top

log = logging.getLogger(__name__)


class Board:
    """A grid of cells that never changes. Column x counts from the left and row y from the top.

    A cell remembers the letter of the piece that filled it, for display only: boards of one size
    are equal when the same cells are filled.

    >>> print(Board(5, 4).after([(0, 3), (1, 3), (1, 2), (2, 2)], "S"))
    #-----#
    #-----#
    #-SS--#
    #SS---#
    #######
    """

    __slots__ = ("_letters",)

    def __init__(self, width: int = 10, height: int = 20) -> None:
        """An empty board, from 4×4 to 24×60."""
        check_size(width, height)
        self._letters: tuple[str, ...] = (EMPTY * width,) * height

    @classmethod
    def from_text(
        cls, text: str | Iterable[str], *, least_height: int = 0, usual_width: int = 10
    ) -> "Board":
        """Read a string or a list of rows, top row first.

        An empty cell is `-`, and a filled one is `X` or a piece's letter. Digits, dots and hashes,
        lists and coloured squares are read too, with or without walls and a floor.
        Fewer rows than `least_height` get empty ones on top. Where hashes could be walls or cells,
        `usual_width` decides. Full rows are cleared, here and in the other forms.

        >>> Board.from_text("X---\\nXX-X", least_height=4).rows
        (0, 0, 1, 11)
        """
        letters = read_drawing(text, usual_width)
        letters[:0] = [EMPTY * len(letters[0])] * (least_height - len(letters))
        return cls._checked(letters)._warning_if_in_the_air()

    @classmethod
    def from_array(cls, array: ArrayLike) -> "Board":
        """Read a (height, width) array, top row first, in which all but zero is filled.

        >>> Board.from_array([[0, 0, 0, 0]] * 3 + [[1, 7, 0, 0]]).rows
        (0, 0, 0, 3)
        """
        expected = "a board must be a two-dimensional array of numbers, 0 for an empty cell"
        try:
            cells = np.asarray(array)
        except ValueError:
            raise InputError(f"{expected}, with rows of equal length") from None
        if cells.ndim != 2 or cells.dtype.kind not in "biuf" or np.isnan(cells).any():
            raise InputError(expected)
        check_size(*cells.shape[::-1])
        letters = ["".join(row) for row in np.where(cells, _FILLED, EMPTY)]
        return cls._checked(letters)._warning_if_in_the_air()

    @classmethod
    def from_rows(cls, width: int, rows: Iterable[int]) -> "Board":
        """Read bitmasks, top row first, in which bit x is column x.

        >>> Board.from_rows(4, [0, 0, 0, 0b0011])
        Board.from_text(['----', '----', '----', 'XX--'])
        """
        masks = list(rows)
        check_size(width, len(masks))
        for y, mask in enumerate(masks):
            if not isinstance(mask, Integral) or not 0 <= int(mask) < (1 << int(width)):
                raise row_error(y, str(mask), f"is not a bitmask of {width} columns")
        return cls._checked([f"{mask:0{width}b}"[::-1].translate(_AS_CELLS) for mask in masks])

    @classmethod
    def from_columns(cls, columns: Iterable[int], height: int) -> "Board":
        """The reverse of `columns`. They are trusted."""
        texts = (f"{column:0{height}b}"[-height:].translate(_AS_CELLS) for column in columns)
        return cls.from_letters([*map("".join, zip(*texts, strict=True))])

    @classmethod
    def from_letters(cls, letters: Sequence[str]) -> "Board":
        """The reverse of `letters`. They are trusted."""
        board = object.__new__(cls)
        board._letters = tuple(letters)
        return board

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self._letters[0])

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self._letters)

    @property
    def rows(self) -> tuple[int, ...]:
        """A bitmask for each row, top row first. Bit x is column x."""
        return tuple(int(row[::-1].translate(_AS_BITS), 2) for row in self._letters)

    @property
    def columns(self) -> tuple[int, ...]:
        """A bitmask for each column, as the kernels have it. Bit 0 is the lowest cell."""
        columns = zip(*self._letters, strict=True)
        return tuple(int("".join(column).translate(_AS_BITS), 2) for column in columns)

    @property
    def letters(self) -> tuple[str, ...]:
        """The rows as they are drawn, without walls and floor."""
        return self._letters

    def to_text(self) -> str:
        """The rows between `#` walls, and a floor."""
        floor = WALL * self.width
        return "\n".join(WALL + row + WALL for row in (*self._letters, floor))

    def to_array(self) -> NDArray[np.int8]:
        """A new (height, width) array, top row first, with 1 for filled and 0 for empty."""
        return np.array([[cell != EMPTY for cell in row] for row in self._letters], dtype=np.int8)

    def after(self, cells: Iterable[tuple[int, int]], letter: str = _FILLED) -> "Board":
        """The board with the (x, y) `cells` filled, and then its full rows removed.

        Cells may lie above the board, where y is negative, if the rows they clear bring them in.
        `letter` is that of their piece, for display.
        """
        if letter not in _LETTERS:
            raise InputError(f"a cell is filled with X or the letter of a piece, not {letter!r}")
        width, height = self.width, self.height
        empty_row = EMPTY * width
        rows = [empty_row] * _ROWS_ABOVE + list(self._letters)
        for x, y in cells:
            inside = 0 <= x < width and -_ROWS_ABOVE <= y < height
            if not inside or (row := rows[_ROWS_ABOVE + y])[x] != EMPTY:
                raise InputError(f"({x}, {y}) is not an empty cell of the board")
            rows[_ROWS_ABOVE + y] = row[:x] + letter + row[x + 1 :]
        rows = [row for row in rows if EMPTY in row]
        if any(row != empty_row for row in rows[:-height]):
            raise InputError("the cells stick out above the board")
        return self.from_letters([empty_row] * (height - len(rows)) + rows[-height:])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Board):
            return NotImplemented
        return (self.width, self.rows) == (other.width, other.rows)

    def __hash__(self) -> int:
        return hash((self.width, self.rows))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        if not any(self.rows):
            return f"Board({self.width}, {self.height})"
        return f"Board.from_text({list(self._letters)})"

    def _warning_if_in_the_air(self) -> "Board":
        if any(upper and not lower for upper, lower in pairwise(self.rows)):
            log.warning(
                "This board has filled cells above an empty row, which no game leads to. "
                "Is it upside down? Rows go top first."
            )
        return self

    @classmethod
    def _checked(cls, letters: Sequence[str]) -> "Board":
        check_size(len(letters[0]), len(letters))
        if full := sum(EMPTY not in row for row in letters):
            log.warning("This board's full rows are cleared, as in a game: %d of them.", full)
        return cls.from_letters(letters).after(())


def check_size(width: object, height: object) -> None:
    """Refuse a size that the game cannot be played on."""
    for name, value, allowed in (("width", width, WIDTHS), ("height", height, HEIGHTS)):
        if not isinstance(value, Integral) or int(value) not in allowed:
            limits = f"from {allowed[0]} to {allowed[-1]}"
            raise InputError(f"a board's {name} must be a whole number {limits}, not {value!r}")


def as_board(given: object) -> Board:
    if not isinstance(given, Board):
        raise InputError(f"expected a Board, not {describe(given)}; see Board.from_text")
    return given
