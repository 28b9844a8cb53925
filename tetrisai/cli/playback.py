"""Games played in short slices of time, between which a command can draw and listen."""

import sys
import time
from collections.abc import Callable
from typing import Any

_SLICE_SECONDS = 0.03


class Playback:
    """A series of games, classic or modern. `start` makes the session for a seed."""

    def __init__(self, start: Callable[[int], Any], seed: int, max_pieces: int | None) -> None:
        self._start, self.seed = start, seed - 1
        self._max_pieces = max_pieces or sys.maxsize
        # A piece takes anything from under a microsecond to a second, so the stride is learnt.
        self._stride = 1
        self.total_pieces = 0
        self.number = -1
        self.next_game()

    def next_game(self) -> None:
        self.number, self.seed = self.number + 1, self.seed + 1
        self.session = self._start(self.seed)
        self.game = self.session.game
        self.ended = False

    def advance(self, most: int = sys.maxsize) -> int:
        """Play for one slice, or for `most` pieces if that is sooner. Returns how many."""
        before = self.game.pieces
        wanted = min(self._stride, most, self._max_pieces - before)
        started = time.perf_counter()
        self.session.advance(wanted)
        quick = time.perf_counter() - started < _SLICE_SECONDS / 2
        self.game = self.session.game
        played: int = self.game.pieces - before
        self.total_pieces += played
        self.ended = self.game.over or played < wanted or self.game.pieces == self._max_pieces
        if quick and played == self._stride:
            self._stride *= 2
        return played

    @property
    def outcome(self) -> str:
        """How a game that has ended did so."""
        return "lost" if self.game.over else "survived"
