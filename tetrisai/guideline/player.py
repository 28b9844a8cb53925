"""The player: a beam search over hold and the previews."""

import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from tetrisai.board import Board
from tetrisai.errors import InputError
from tetrisai.guideline.cold_clear import WEIGHT_NAMES
from tetrisai.guideline.rules import HEIGHT, WIDTH
from tetrisai.guideline.session import Game, Session
from tetrisai.guideline.state import Move, State
from tetrisai.guideline.strategy import USUAL_PRESET, Strategy, load_strategy
from tetrisai.inputs import describe

if TYPE_CHECKING:  # the engine imports numba, which only playing needs
    from tetrisai.guideline.engine import Searcher


@dataclass(frozen=True)
class Ranked:
    """A move, and the best path that a search finds from it."""

    move: Move
    score: float  # the path's rewards and the value of its last position; higher is better
    depth: int  # its moves, which are fewer than other paths' if it leads to a loss


class Player:
    """Plays the guideline game, in the same way on every processor.

    >>> player = Player("cold-clear-2", beam=4, weights={"holes": -2})
    >>> player.choose(State(Board(), "IOLJSZ")).lines
    0

    Args:
        evaluator: A preset, or the path of a `best.yaml`. The other arguments change what it has.
        beam: How many positions the search keeps at each depth, from 1 to 1,024. Presets have 16.
        previews: How many pieces it sees after the current one, from 0 to 5.
        hold: Whether it may hold.
        weights: Changes to the evaluator's weights, by name.
    """

    def __init__(
        self,
        evaluator: str | os.PathLike[str] | Strategy = USUAL_PRESET,
        *,
        beam: int | None = None,
        previews: int | None = None,
        hold: bool | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        named = evaluator if isinstance(evaluator, Strategy) else load_strategy(evaluator)
        self.strategy = named.changed(weights, beam, previews, hold)
        self._local = threading.local()

    @property
    def weights(self) -> Mapping[str, float]:
        return MappingProxyType(self.strategy.weights)

    @property
    def nodes(self) -> int:
        """How many placements its searches have evaluated, in this thread."""
        return self._searcher().beam.visited

    def choose(self, state: State) -> Move | None:
        """The move that it plays. None if there is none."""
        placement = self._searcher().search(_checked(state))
        return placement and state.move(placement, holds=placement.piece != state.queue[0])

    def rank(self, state: State) -> list[Ranked]:
        """Every move that it could play, best first.

        Each gets a whole beam to itself, so the best may be better than the one that it plays.
        """
        searcher, ranked = self._searcher(), []
        seen = _checked(state).queue[: 1 + self.strategy.previews]
        for move in state.moves(hold=self.strategy.hold and bool(state.held or seen[1:])):
            if not move.holds or move.piece != seen[0]:
                searcher.search(state, move.placement)
                ranked.append(Ranked(move, searcher.beam.worth, searcher.beam.reach))
        return sorted(ranked, key=lambda entry: (-entry.depth, -entry.score))

    def features(self, state: State, move: Move) -> dict[str, int]:
        """What each weight is multiplied by, in the reward of a move and the value after it."""
        return self.features_of(state, [move])[0]

    def features_of(self, state: State, moves: Sequence[Move]) -> list[dict[str, int]]:
        """`features` for several moves at once, which is far quicker."""
        from tetrisai.guideline.engine import Searcher

        searcher, features = Searcher(self.strategy), [dict[str, int]() for _ in moves]
        for name in WEIGHT_NAMES:  # a score is linear in the weights
            searcher.set_weights({other: float(other == name) for other in WEIGHT_NAMES})
            for move, counts in zip(moves, features, strict=True):
                searcher.search(_checked(state), move.placement, depth=1)
                counts[name] = round(searcher.beam.worth)
        return features

    def play(
        self,
        board: Board | None = None,
        *,
        seed: int = 0,
        max_pieces: int | None = None,
        garbage_rate: float = 0.0,
    ) -> Game:
        """Play until the game is lost, which may be never, or until `max_pieces` are placed.

        Args:
            board: The stack to start on. By default there is none.
            seed: It decides the pieces and the garbage.
            max_pieces: The most pieces to place.
            garbage_rate: The rows that are sent to the player for each piece, four at a time.
        """
        session = self.start(board, seed=seed, garbage_rate=garbage_rate)
        session.advance(max_pieces)
        return session.game

    def start(
        self, board: Board | None = None, *, seed: int = 0, garbage_rate: float = 0.0
    ) -> Session:
        """The game that `play` would play, to be advanced a stretch at a time."""
        return Session(self, seed, board, garbage_rate)

    def __repr__(self) -> str:
        strategy = self.strategy
        return f"Player({strategy.name!r}, beam={strategy.beam}, previews={strategy.previews})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.strategy,)

    def _searcher(self) -> "Searcher":
        """Each thread, and each copy of a player, makes one of its own."""
        if not (local := vars(self._local)):
            from tetrisai.guideline.engine import Searcher

            local["searcher"] = Searcher(self.strategy)
        return local["searcher"]  # type: ignore[no-any-return]


def warm_up(*, searching: bool = True) -> None:
    """Compile now, for low stacks and for high ones, and not in the middle of a game."""
    for height in (0, HEIGHT):
        tower = State(Board.from_rows(WIDTH, [0] * (HEIGHT - height) + [1] * height), "T")
        tower.moves()
        if searching:
            Player(beam=1).choose(tower)


def _checked(state: State) -> State:
    if not isinstance(state, State):
        raise InputError(f"expected a guideline.State, not {describe(state)}")
    return state
