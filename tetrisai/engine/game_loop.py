"""Plays games one after another, and keeps their totals."""

import time

import numpy as np

from tetrisai.board import Board
from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.geometry import board_of, columns_of, placement
from tetrisai.generators import Supply
from tetrisai.kernels.layout import QUEUE_BITS, UNKNOWN
from tetrisai.kernels.play import TRAIL, Match, play
from tetrisai.pieces import LETTERS

ENDLESS = 2**62
_SECONDS_A_CALL = 0.02  # Python hears of Ctrl-C only between calls of a kernel


class GameLoop:
    """A game ends when it is lost or has `game_length` pieces, and the next starts afresh."""

    boards = 1

    def __init__(self, engine: Engine, start: Board, supply: Supply, game_length: int = 0) -> None:
        self.engine = engine  # only scratch space: an equal one may take its place between calls
        self.dealer, self.sequence = dealer_for(supply, engine.strategy.known_pieces)
        self.match = Match(engine.word)
        self.match.start_board[: start.width] = columns_of(start)
        self.match.game_length = game_length
        self._drawn = start, 0  # the last board that was drawn with letters, and its piece count
        self._turns_a_call = 16
        self._call(0, ENDLESS)

    def play(self, turns: int = ENDLESS, games: int = ENDLESS) -> None:
        """Take up to `turns` pieces, until `games` games in all have ended or the supply does."""
        while turns and self.games < games and (self.match.queue & UNKNOWN) != UNKNOWN:
            batch, started = min(turns, self._turns_a_call), time.perf_counter()
            self._call(batch, games)
            turns -= batch
            if batch == self._turns_a_call and time.perf_counter() - started < _SECONDS_A_CALL / 4:
                self._turns_a_call *= 4

    def forget(self) -> None:
        """Set the totals to zero, and go on with the game in hand."""
        match = self.match
        match.pieces = match.losses = match.completed = 0
        match.clears.fill(0)
        match.fillings.fill(0)

    @property
    def games(self) -> int:
        return self.match.losses + self.match.completed

    @property
    def lines(self) -> int:
        return int(self.match.clears @ np.arange(len(self.match.clears)))

    @property
    def upcoming(self) -> str:
        """The letters of the known pieces, the next one first."""
        known = ((self.match.queue >> (QUEUE_BITS * n)) & UNKNOWN for n in range(self.dealer.known))
        return "".join(LETTERS[piece] for piece in known if piece != UNKNOWN)

    def board(self) -> Board:
        """The first game's board, with letters for as long as it is asked for often enough."""
        (board, drawn), match = self._drawn, self.match
        if match.pieces - drawn > TRAIL:
            board = board_of(match.board[: board.width], board.height)
        else:
            for number in range(drawn, match.pieces):
                piece, slot, bottom = match.trail[number % TRAIL].tolist()
                *_, cells = placement(self.engine.strategy.rules, board, piece, slot, bottom)
                board = board.after(cells, LETTERS[piece])
        self._drawn = board, match.pieces
        return board

    def _call(self, turns: int, games: int) -> None:
        engine = self.engine
        play(
            engine.rules,
            engine.policy,
            engine.ply(),
            self.dealer,
            self.sequence,
            self.match,
            turns,
            games,
        )
        engine.scorer.check()
