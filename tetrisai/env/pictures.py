"""Renders a board, under the piece in play."""

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.pieces import COLOURS, LETTERS, SPAWNED_SHAPES

_CELL_PIXELS = 16
_ROWS_ABOVE = 3
_AROUND, _EMPTY = "#0e1014", "#20242c"


def as_text(cells: NDArray[np.int8], piece: int) -> str:
    return f"piece: {LETTERS[piece]}\n{Board.from_array(cells).to_text()}"


def as_pixels(cells: NDArray[np.int8], piece: int) -> NDArray[np.uint8]:
    colours = [_AROUND, _EMPTY, COLOURS["X"], COLOURS[LETTERS[piece]]]
    palette = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)
    picture = np.pad(cells + 1, ((_ROWS_ABOVE, 0), (0, 0)))
    shape = SPAWNED_SHAPES[piece][0]
    for x, y in shape.cells:
        picture[y, (picture.shape[1] - shape.width) // 2 + x] = len(colours) - 1
    tile = np.pad(np.ones((_CELL_PIXELS - 2,) * 2, np.int8), 1)
    pixels: NDArray[np.uint8] = palette[np.kron(picture, tile)]
    return pixels


RENDERERS = {"ansi": as_text, "rgb_array": as_pixels}
