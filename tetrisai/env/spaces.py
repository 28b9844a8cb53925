"""What the environments show, and action spaces whose random samples are legal moves."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tetrisai.engine.stepping import Stepper
from tetrisai.kernels.layout import PIECE_CELLS, PIECES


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
