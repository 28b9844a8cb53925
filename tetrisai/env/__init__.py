"""Tetris for learning agents, as Gymnasium environments in which an action is a placement.

>>> env = VectorEnv(1024, board="10x10", rules="drop", features="dt10")
>>> seen, info = env.reset(seed=0)
>>> seen["features"].shape
(1024, 40, 9)
>>> seen, lines, lost, truncated, info = env.step(env.action_space.sample())

For one board, use `gymnasium.make("tetrisai.env:tetrisai/Tetris-v0", board="10x10")`.
"""

from importlib.util import find_spec

if not find_spec("gymnasium"):
    raise ModuleNotFoundError(
        "tetrisai.env needs Gymnasium: `pip install gymnasium`, or in a checkout "
        "`python run.py install gymnasium`",
        name="gymnasium",
    )

import gymnasium

from tetrisai.env.single import Env
from tetrisai.env.vector import VectorEnv

__all__ = ["Env", "VectorEnv"]

gymnasium.register(
    "tetrisai/Tetris-v0",
    entry_point="tetrisai.env:Env",
    vector_entry_point="tetrisai.env:VectorEnv",
)
