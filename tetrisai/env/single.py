"""The environment of one board."""

from typing import Any, cast

import gymnasium
import numpy as np

from tetrisai.env.spaces import Placement
from tetrisai.env.vector import Seen, VectorEnv
from tetrisai.errors import InputError
from tetrisai.inputs import describe


class Env(gymnasium.Env):
    """One game of Tetris. It takes the arguments of `VectorEnv`, but for the number of boards."""

    metadata = {key: VectorEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        self._boards = VectorEnv(1, *arguments, **settings)
        self.observation_space = self._boards.single_observation_space
        self.action_space = self._placement = cast(Placement, self._boards.single_action_space)
        self.render_mode = self._boards.render_mode
        self._has_ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start a new game. With a seed, it gets the pieces that `Player.play` gets."""
        super().reset(seed=seed)
        self._boards.np_random = self.np_random
        seen, info = self._boards.reset(seed=[seed], options=options)
        self._has_ended = False
        return self._only(seen), info

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Place the piece: the observation, lines, lost, truncated, and no info."""
        if self._has_ended:
            raise gymnasium.error.ResetNeeded("the game is over; call reset()")
        if (actions := np.ravel(action)).size != 1 or actions.dtype.kind not in "iu":
            raise InputError(f"an action is one integer, not {describe(action)}")
        seen, lines, lost, truncated, info = self._boards.step(actions)
        self._has_ended = lost[0] or truncated[0]
        return self._only(seen), float(lines[0]), bool(lost[0]), bool(truncated[0]), info

    def render(self) -> Any:
        """A picture of the board, in the `render_mode` if there is one."""
        pictures = self._boards.render()
        return pictures[0] if pictures else None

    def _only(self, seen: Seen) -> dict[str, Any]:
        self._placement.legal = seen["action_mask"][0].copy()
        return {name: array[0] for name, array in seen.items()}
