"""What the environments show, and action spaces whose random samples are legal moves."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.stepping import Stepper
from tetrisai.kernels.layout import PIECE_CELLS, PIECES
from tetrisai.pieces import COLOURS, LETTERS, SPAWNED_SHAPES

_CELL_PIXELS = 16
_ROWS_ABOVE = 3
_AROUND, _EMPTY = "#0e1014", "#20242c"


def observation_space(stepper: Stepper) -> spaces.Dict:
    """That of one board."""
    strategy, actions = stepper.strategy, stepper.actions
    height, width = size = stepper.start.height, stepper.start.width
    parts: dict[str, spaces.Space[Any]] = {
        "action_mask": spaces.Box(0, 1, (actions,), np.bool_),
        "board": spaces.Box(0, 1, size, np.int8),
        "piece": spaces.Discrete(PIECES),
    }
    if features := len(strategy.evaluator.weights):
        most = width * (height + PIECE_CELLS) ** 2  # the wells grow fastest
        parts["features"] = spaces.Box(0, most, (actions, features), np.float32)
    if stepper.afterstates:
        parts["afterstates"] = spaces.Box(0, 1, (actions, *size), np.int8)
    if strategy.known_pieces > 1:
        parts["preview"] = spaces.MultiDiscrete([PIECES] * (strategy.known_pieces - 1))
    return spaces.Dict(parts)


def _as_text(cells: NDArray[np.int8], piece: int) -> str:
    return f"piece: {LETTERS[piece]}\n{Board.from_array(cells).to_text()}"


def _as_pixels(cells: NDArray[np.int8], piece: int) -> NDArray[np.uint8]:
    """The board, under the piece in play."""
    colours = [_AROUND, _EMPTY, COLOURS["X"], COLOURS[LETTERS[piece]]]
    palette = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)
    picture = np.pad(cells + 1, ((_ROWS_ABOVE, 0), (0, 0)))
    shape = SPAWNED_SHAPES[piece][0]
    for x, y in shape.cells:
        picture[y, (picture.shape[1] - shape.width) // 2 + x] = len(colours) - 1
    tile = np.pad(np.ones((_CELL_PIXELS - 2,) * 2, np.int8), 1)
    pixels: NDArray[np.uint8] = palette[np.kron(picture, tile)]
    return pixels


RENDERERS = {"ansi": _as_text, "rgb_array": _as_pixels}


class Placements(spaces.MultiDiscrete):
    """An action for each board. Unless it is given a mask, `sample` draws legal ones."""

    def __init__(self, boards: int, actions: int) -> None:
        super().__init__(np.full(boards, actions))
        self.legal = np.ones((boards, actions), np.bool_)

    def sample(self, mask: Any = None, probability: Any = None) -> NDArray[Any]:
        if probability is not None:
            return super().sample(mask, probability)
        legal = self.legal if mask is None else np.asarray(mask, np.bool_)
        return np.asarray(_draw(legal, self.np_random))


class Placement(spaces.Discrete):
    """The action of one board. Unless it is given a mask, `sample` draws a legal one."""

    def __init__(self, opening: NDArray[np.bool_]) -> None:
        """`opening` marks the actions that are legal for any first piece."""
        super().__init__(len(opening))
        self.legal = self._opening = opening
        self._is_newly_seeded = False

    def seed(self, seed: int | None = None) -> int:
        self._is_newly_seeded = seed is not None
        return int(super().seed(seed))

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is not None:
            return super().sample(mask, probability)
        legal = self.legal if mask is None else np.asarray(mask, np.bool_)
        # Gymnasium's checker seeds the space and draws an action, but resets before it takes it.
        if mask is None and self._is_newly_seeded and (legal & self._opening).any():
            legal = legal & self._opening
        self._is_newly_seeded = False
        return _draw(legal, self.np_random)


def _draw(legal: NDArray[np.bool_], chance: np.random.Generator) -> Any:
    """Any legal action is as likely as another. Where there is none, the action is ignored."""
    return np.where(legal, chance.random(legal.shape), -1).argmax(axis=-1)
