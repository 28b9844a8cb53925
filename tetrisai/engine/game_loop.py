"""Plays games one after another, and keeps their totals."""

import time
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from tetrisai.board import Board
from tetrisai.engine.core import Engine, dealer_for
from tetrisai.engine.geometry import placement
from tetrisai.jit.structs import address_of
from tetrisai.kernels.batch import play_together
from tetrisai.kernels.dealer import Dealer
from tetrisai.kernels.layout import PIECE_CELLS, QUEUE_BITS, UNKNOWN, Ply, Policy, Rules
from tetrisai.kernels.play import TRAIL, Match, play
from tetrisai.pieces import LETTERS, Cells, Supply

ENDLESS = 2**62
_TOTALS = ("pieces", "losses", "completed", "clears", "fillings")
_SECONDS_A_CALL = 0.02  # Python hears of Ctrl-C only between calls of a kernel


class GameLoop:
    """A game ends when it is lost or has `game_length` pieces, and the next starts afresh.

    An evaluator that takes batches plays on that many `boards` side by side, so that it is called
    once for them all. They share out the turns and the games.
    """

    def __init__(
        self, engine: Engine, start: Board, supply: Supply, game_length: int = 0, boards: int = 1
    ) -> None:
        self.engine = engine  # only scratch space: an equal one may take its place between calls
        seeds = [supply.seed]
        if engine.takes_batches and boards > 1 and supply.generator:
            seeds = np.random.SeedSequence(supply.seed).generate_state(boards, np.uint64).tolist()
        known = engine.strategy.known_pieces
        self._dealers = [dealer_for(replace(supply, seed=seed), known) for seed in seeds]
        self._sequence = np.array([*map(LETTERS.index, supply.sequence)], np.uint8)
        self.matches = [Match(engine.word) for _ in seeds]
        for number, match in enumerate(self.matches):
            match.start_board[: start.width], match.game_length = start.columns, game_length
            play(*self._game(number), 0, ENDLESS)  # deals the first piece
        self._drawn = start, 0  # the last board that was drawn with letters, and its piece count
        self.last_cells: Cells = ()  # of the move that led to that board
        self._turns_a_call = 16 * len(seeds)

    def play(self, turns: int = ENDLESS, games: int = ENDLESS) -> None:
        """Take up to `turns` pieces, until `games` games in all have ended or the supply does."""
        while turns and self.games < games and (self.matches[0].queue & UNKNOWN) != UNKNOWN:
            batch, started = min(turns, self._turns_a_call), time.perf_counter()
            self._call(batch, games)
            turns -= batch
            if batch == self._turns_a_call and time.perf_counter() - started < _SECONDS_A_CALL / 4:
                self._turns_a_call *= 4

    def forget(self) -> None:
        """Set the totals to zero, and go on with the games in hand."""
        for match, name in product(self.matches, _TOTALS):
            setattr(match, name, 0)

    def total(self, name: str) -> Any:
        """One of a `Match`'s totals, over all boards."""
        return sum(getattr(match, name) for match in self.matches)

    @property
    def games(self) -> int:
        return sum(match.losses + match.completed for match in self.matches)

    @property
    def lines(self) -> int:
        return int(self.total("clears") @ np.arange(PIECE_CELLS + 1))

    @property
    def upcoming(self) -> str:
        """The letters of the known pieces, the next one first."""
        return letters_in(self.matches[0].queue, self.engine.strategy.known_pieces)

    def board(self) -> Board:
        """The first game's board, with letters for as long as it is asked for often enough."""
        (board, drawn), match, rules = self._drawn, self.matches[0], self.engine.strategy.rules
        if match.pieces - drawn > TRAIL:
            board = Board.from_columns(match.board[: board.width], board.height)
        else:
            for number in range(drawn, match.pieces):
                piece, slot, bottom = match.trail[number % TRAIL].tolist()
                *_, self.last_cells = placement(rules, board, piece, slot, bottom)
                board = board.after(self.last_cells, LETTERS[piece])
        self._drawn = board, match.pieces
        return board

    def _game(self, number: int) -> tuple[Rules, Policy, Ply, Dealer, Any, Match]:
        engine, dealer, match = self.engine, self._dealers[number], self.matches[number]
        return engine.rules, engine.policy, engine.ply(), dealer, self._sequence, match

    def _call(self, turns: int, games: int) -> None:
        game, scorer, count = self._game(0), self.engine.scorer, len(self.matches)
        if count == 1:
            play(*game, turns, games)
        else:
            shares = (games + np.arange(count)) // count
            dealers = [dealer.address for dealer in self._dealers]
            loops = np.column_stack([dealers, [match.address for match in self.matches], shares])
            play_together(address_of(play, *game, 0, 0), scorer.struct, *game, loops, turns)
        scorer.check()


def letters_in(queue: int, count: int) -> str:
    """Those of a queue's first pieces that are known."""
    pieces = ((queue >> (QUEUE_BITS * place)) & UNKNOWN for place in range(count))
    return "".join(LETTERS[piece] for piece in pieces if piece != UNKNOWN)
