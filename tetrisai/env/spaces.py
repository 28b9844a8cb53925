"""What the environments show, and action spaces whose random samples are legal moves."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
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


class Placement(spaces.Discrete):
    """The action of one board. Unless it is given a mask, `sample` draws a legal one.

    As the `single_action_space` of several boards, it draws for each in turn, from the first.
    """

    def __init__(self, opening: NDArray[np.bool_], boards: int) -> None:
        """`opening` marks the actions that are legal for any first piece."""
        super().__init__(len(opening))
        self._opening, self._is_newly_seeded = opening, False
        self._others: list[Placement] = []  # of further boards, in Gymnasium's `SyncVectorEnv`
        self._awaited = 0
        self.allow(np.tile(opening, (boards, 1)))

    def __eq__(self, other: object) -> bool:
        """`SyncVectorEnv` shows us its boards only here, as it compares each with the first."""
        if (
            isinstance(other, Placement)
            and other is not self
            and len(other._others) < other._awaited
        ):
            other._others.append(self)
        return super().__eq__(other)

    def batched(self, boards: int) -> "Placements":
        self._awaited = boards - len(self.own)
        return Placements(self, boards)

    @property
    def legal(self) -> NDArray[np.bool_]:
        """A mask for each of the boards that it stands for."""
        others = [each.own for each in self._others]
        return np.concatenate([self.own, *others]) if others else self.own

    def allow(self, masks: NDArray[np.bool_]) -> None:
        self.own, self._turn = masks, 0

    def seed(self, seed: int | None = None) -> int:
        self._is_newly_seeded = seed is not None
        return int(super().seed(seed))

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is not None:
            return super().sample(mask, probability)
        if mask is None:
            masks = self.legal
            mask, self._turn = masks[self._turn], (self._turn + 1) % len(masks)
            # Gymnasium's checker seeds the space and draws an action, but takes it after a reset.
            if self._is_newly_seeded and (mask & self._opening).any():
                mask = mask & self._opening
        self._is_newly_seeded = False
        return _draw(np.asarray(mask, np.bool_), self.np_random)


class Placements(spaces.MultiDiscrete):
    """An action for each board. Unless it is given a mask, `sample` draws legal ones."""

    def __init__(self, single: Placement, boards: int) -> None:
        super().__init__(np.full(boards, single.n))
        self._single = single

    def sample(self, mask: Any = None, probability: Any = None) -> NDArray[Any]:
        if probability is not None:
            return super().sample(mask, probability)
        legal = self._single.legal if mask is None else np.asarray(mask, np.bool_)
        if mask is None and len(legal) != len(self.nvec):  # the boards are in other processes
            return super().sample()
        return np.asarray(_draw(legal, self.np_random))


batch_space.register(Placement, lambda single, n=1: single.batched(n))


def _draw(legal: NDArray[np.bool_], chance: np.random.Generator) -> Any:
    """Any legal action is as likely as another. Where there is none, the action is ignored."""
    return np.where(legal, chance.random(legal.shape), -1).argmax(axis=-1)
