"""The environment of many boards. It checks what it is given, and keeps Gymnasium's conventions."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from tetrisai.board import Board
from tetrisai.engine.stepping import Stepper
from tetrisai.env.spaces import RENDERERS, Placement, observation_space
from tetrisai.errors import InputError, match_name, under
from tetrisai.inputs import as_board_size, as_boolean, as_count, describe
from tetrisai.kernels.stepping import RESTART, WAIT
from tetrisai.pieces import LETTERS, Supply
from tetrisai.player_files import Features, load_features
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

Seen = dict[str, NDArray[Any]]

MOST_BYTES = 1 << 30  # of one observation of all boards


class VectorEnv(gymnasium.vector.VectorEnv):
    """Many games of Tetris, stepped in one call. The reward is the lines that a move clears.

    An action is a placement: `rotation * width + x`, as in a `Move`. Where pieces slide, it is that
    number times the height, plus `y`. A game is lost when its next piece has no legal action.

    An observation is a dict of new arrays, with the boards along the first axis:

        "board"        (height, width) of 0 and 1, top row first
        "piece"        its place in "OISZLJT"
        "action_mask"  (actions,), True where legal
        "features"     (actions, features), zero where masked
        "afterstates"  (actions, height, width), the board after each action, if asked for
        "preview"      (known_pieces - 1,), if there is one

    Args:
        num_envs: The number of boards.
        board: A size, such as "10x20", or the `Board` that every game starts on.
        rules, sliding, turning, known_pieces: As for a `Player`.
        generator: "uniform", "bag", "sz" or "lcg".
        features: A linear preset, whose features come in the order of its weights, a list of
            names, or None.
        afterstates: Whether to show the board that each action leaves.
        masked: What a masked action is: an "error", which changes no board, or a "loss".
        max_episode_steps: Truncate a game after this many pieces.
        render_mode: "ansi" or "rgb_array".
        autoreset_mode: When a new game follows one that has ended. "NextStep": in the next step,
            which ignores that board's action. "SameStep": at once, and `info["final_obs"]` has the
            end of the old one. "Disabled": when you call `reset`.

    Raises:
        InputError: Here and in every method, for an argument that is wrong.
    """

    metadata = {  # noqa: RUF012 (Gymnasium's own declaration)
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": list(RENDERERS),
        "render_fps": 10,
    }

    def __init__(
        self,
        num_envs: int,
        board: str | tuple[int, int] | Board = "10x20",
        *,
        rules: str = "drop",
        sliding: bool | None = None,
        turning: str | None = None,
        known_pieces: int = 1,
        generator: str = "uniform",
        features: Features | None = "dt10",
        afterstates: bool = False,
        masked: str = "error",
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.num_envs = boards = as_count(num_envs, "num_envs", 1)
        start = board if isinstance(board, Board) else Board(*as_board_size(board, ("board",)))
        terms = load_features([] if features is None else features)
        with under("features"):
            terms.check_board(start.width, start.height)
        strategy = Strategy(terms, RuleSet.named(rules, sliding, turning))
        strategy = strategy.changed(known_pieces=known_pieces, depth=1)
        dealing = Supply.given(generator).generator
        if dealing is None:
            raise InputError("an environment takes a generator, not a sequence", ("generator",))
        game = strategy, start, dealing, as_boolean(afterstates, ("afterstates",))
        self._forfeits = match_name(masked, ("error", "loss"), "value for `masked`") == "loss"
        self._most_steps = np.inf
        if max_episode_steps is not None:
            self._most_steps = as_count(max_episode_steps, "max_episode_steps", 1)
        if render_mode is not None:
            self.render_mode = match_name(render_mode, RENDERERS, "render mode")
        modes = {mode.value: mode for mode in AutoresetMode}
        named = getattr(autoreset_mode, "value", autoreset_mode)
        self._autoreset = modes[match_name(named, modes, "autoreset mode")]
        self.metadata = {**self.metadata, "autoreset_mode": self._autoreset}

        one = Stepper(1, *game)
        self.single_observation_space = observation_space(one)
        _check_memory(self.single_observation_space, boards)
        self.single_action_space = self._placement = Placement(_opening_actions(one), boards)
        self.observation_space = batch_space(self.single_observation_space, boards)
        self.action_space = self._placement.batched(boards)
        self._stepper = Stepper(boards, *game)
        self._has_ended = np.zeros(boards, np.bool_)
        self._steps = np.zeros(boards, np.int64)
        self._is_reset = False

    def reset(
        self,
        *,
        seed: int | Iterable[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Seen, dict[str, Any]]:
        """Start new games, on all boards or on those that `options["reset_mask"]` marks.

        Board i gets the pieces of `Player.play(..., seed=seed + i)`, or a list gives each its seed.
        Without a seed, a board goes on with the random numbers that it has.
        """
        chosen, seeds = self._chosen(options or {}), self._seeds(seed)
        if not isinstance(seed, Iterable):
            super().reset(seed=seeds[0])
        for board in np.flatnonzero(chosen).tolist():
            if seeds[board] is None and not self._is_reset:
                seeds[board] = int(self.np_random.integers(2**63))
            if seeds[board] is not None:
                self._stepper.seed(board, seeds[board])
        self._is_reset = True
        return self._restart(chosen), {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Seen, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Take an action on each board: the observations, lines, lost, truncated, and the info."""
        self._check_is_reset()
        if self._autoreset == AutoresetMode.DISABLED and self._has_ended.any():
            raise gymnasium.error.ResetNeeded("a game is over; call reset()")
        moves, forfeited = self._moves(actions)
        lines = self._stepper.move(moves)
        seen = self._observe()
        self._steps = np.where(self._has_ended, 0, self._steps + 1)
        lost, truncated = self._stepper.stuck | forfeited, self._steps >= self._most_steps
        self._has_ended = lost | truncated
        info: dict[str, Any] = {}
        if self._autoreset == AutoresetMode.SAME_STEP and self._has_ended.any():
            for board in np.flatnonzero(self._has_ended).tolist():
                final = {name: array[board].copy() for name, array in seen.items()}
                info = self._add_info(info, {"final_obs": final, "final_info": {}}, board)
            seen = self._restart(lost | truncated)
        return seen, lines, lost, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The `action_mask` of the latest observation."""
        self._check_is_reset()
        return self._placement.own.copy()

    def render(self) -> tuple[Any, ...] | None:
        """A picture of each board, in the `render_mode` if there is one."""
        if self.render_mode is None:
            return None
        self._check_is_reset()
        renderer = RENDERERS[self.render_mode]
        return tuple(map(renderer, self._stepper.cells(), self._stepper.pieces()))

    def _restart(self, chosen: NDArray[np.bool_]) -> Seen:
        self._stepper.move(np.where(chosen, RESTART, WAIT))
        self._has_ended[chosen], self._steps[chosen] = False, 0
        return self._observe()

    def _observe(self) -> Seen:
        seen = self._stepper.observe()
        self._placement.allow(seen["action_mask"].copy())  # the caller may write to theirs
        return seen

    def _check_is_reset(self) -> None:
        if not self._is_reset:
            raise gymnasium.error.ResetNeeded("call reset() first")

    def _moves(self, actions: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """What the stepper is to do, and which boards lose by a masked action."""
        given, legal = np.asarray(actions), self._placement.own
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            found = f"{given.dtype} of shape {given.shape}"
            raise InputError(f"expected integer actions of shape ({self.num_envs},), not {found}")
        moves, count = np.where(self._has_ended, 0, given.astype(np.int64)), legal.shape[1]
        for board in np.flatnonzero((moves < 0) | (moves >= count))[:1]:
            reason = f"action {given[board]}, on board {board}, is not from 0 to {count - 1}"
            raise InputError(reason)
        masked = ~legal[np.arange(self.num_envs), moves] & ~self._has_ended
        if masked.any() and not self._forfeits:
            board = masked.argmax()
            raise InputError(
                f"action {moves[board]} is masked on board {board}, whose piece is "
                f'{LETTERS[self._stepper.pieces()[board]]}; choose one that "action_mask" allows, '
                'or pass masked="loss" to make such an action lose the game'
            )
        moves[masked], moves[self._has_ended] = WAIT, RESTART
        return moves, masked

    def _chosen(self, options: dict[str, Any]) -> NDArray[np.bool_]:
        for name in options.keys() - {"reset_mask"}:
            raise InputError(f"unknown option {describe(name)}; the only one is 'reset_mask'")
        chosen = np.asarray(options.get("reset_mask", [True] * self.num_envs))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"a reset_mask is an array of booleans, of shape ({self.num_envs},)")
        if not chosen.all():
            self._check_is_reset()
        return chosen

    def _seeds(self, seed: int | Iterable[int | None] | None) -> list[Any]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Iterable):
            return list(range(first := as_count(seed, "seed", 0), first + self.num_envs))
        seeds = [None if each is None else as_count(each, "seed", 0) for each in seed]
        if len(seeds) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs}, not {len(seeds)}", ("seed",))
        return seeds


def _check_memory(space: gymnasium.spaces.Dict, boards: int) -> None:
    parts = [part for part in space.values() if isinstance(part, gymnasium.spaces.Box)]
    size = sum(part.low.nbytes for part in parts)
    if size * boards > MOST_BYTES:
        limit = f"{MOST_BYTES >> 30} GiB, or {MOST_BYTES // size:,} boards like these"
        raise InputError(f"an observation may take at most {limit}, not {boards:,}", ("num_envs",))


def _opening_actions(stepper: Stepper) -> NDArray[np.bool_]:
    """Those that are legal for any first piece."""
    masks = stepper.opening_masks()
    for piece in np.flatnonzero(~masks.any(axis=1))[:1]:
        reason = f"a game would be lost before its first move: the {LETTERS[piece]} has no place"
        raise InputError(reason, ("board",))
    return np.asarray(masks.all(axis=0))
