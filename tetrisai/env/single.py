"""The environment of one board."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from tetrisai.env.vector import Seen, VectorEnv
from tetrisai.errors import InputError
from tetrisai.inputs import describe


class Env(gymnasium.Env):
    """One game of Tetris. It takes the arguments of `VectorEnv`, but for those of a vector."""

    metadata = {key: VectorEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        self._boards = VectorEnv(1, *arguments, **settings, autoreset_mode=AutoresetMode.DISABLED)
        self.observation_space = self._boards.single_observation_space
        self.action_space = self._boards.single_action_space
        self.render_mode = self._boards.render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start a new game. With a seed, it gets the pieces that `Player.play` gets."""
        super().reset(seed=seed)
        self._boards.np_random = self.np_random
        seen, info = self._boards.reset(seed=[seed], options=options)
        return _only(seen), info

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Place the piece: the observation, lines, lost, truncated, and no info."""
        if (actions := np.ravel(action)).size != 1 or actions.dtype.kind not in "iu":
            raise InputError(f"an action is one integer, not {describe(action)}")
        seen, lines, lost, truncated, info = self._boards.step(actions)
        return _only(seen), float(lines[0]), bool(lost[0]), bool(truncated[0]), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The observation's `action_mask`, where sb3-contrib's `MaskablePPO` looks for it."""
        return np.asarray(self._boards.action_masks()[0])

    def render(self) -> Any:
        """A picture of the board, in the `render_mode` if there is one."""
        pictures = self._boards.render()
        return pictures[0] if pictures else None


def _only(seen: Seen) -> dict[str, Any]:
    return {name: array[0] for name, array in seen.items()}
