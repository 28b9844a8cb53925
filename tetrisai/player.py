"""The player: ranks moves and plays games."""

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tetrisai.board import Board
from tetrisai.errors import InputError
from tetrisai.evaluators.base import Evaluator
from tetrisai.generators import Supply
from tetrisai.inputs import as_integer, describe
from tetrisai.outcomes import Game, Move
from tetrisai.pieces import piece_numbers
from tetrisai.player_files import Reference, load_strategy
from tetrisai.rules import RuleSet
from tetrisai.strategy import MAX_DEPTH

if TYPE_CHECKING:  # the engine imports numba, which only playing needs
    from tetrisai.engine.core import Engine


class Player:
    """An evaluator, the rules that it plays by, and how far it looks ahead.

    `evaluator` is a preset, the path of a `best.yaml`, `"file.py:function"` or a function. The
    other arguments change what it comes with.

    >>> Player("tengstrand-2011").play(Board(10, 15), sequence="OLIZT")
    Game(pieces=5, lines=1, over=False)
    """

    def __init__(
        self,
        evaluator: Reference,
        *,
        rules: str | None = None,
        sliding: bool | None = None,
        turning: str | None = None,
        known_pieces: int | None = None,
        depth: int | None = None,
        weights: Mapping[str, float] | None = None,
        before_clearing: bool | None = None,
    ) -> None:
        self._strategy = load_strategy(evaluator).changed(
            rules=rules,
            sliding=sliding,
            turning=turning,
            known_pieces=known_pieces,
            depth=depth,
            weights=weights,
            before_clearing=before_clearing,
        )
        self._engines = _Engines()

    @property
    def evaluator(self) -> Evaluator:
        """It has a `name` and `weights`."""
        return self._strategy.evaluator

    @property
    def rules(self) -> RuleSet:
        """They have a `name`, `sliding` and `turning`."""
        return self._strategy.rules

    @property
    def known_pieces(self) -> int:
        return self._strategy.known_pieces

    @property
    def depth(self) -> int:
        return self._strategy.depth

    def rank(self, board: Board, pieces: str) -> list[Move]:
        """Every legal move of the first of the known `pieces`, best first. None is a lost game."""
        numbers = piece_numbers(pieces)
        if not 1 <= len(numbers) <= MAX_DEPTH:
            raise InputError(f"rank takes 1 to {MAX_DEPTH} pieces, not {len(numbers)}")
        engine = self._engine(board)
        from tetrisai.engine.ranking import rank

        return rank(engine, board, numbers)

    def play(
        self,
        board: Board,
        *,
        sequence: str | None = None,
        generator: str | None = None,
        seed: int = 0,
        max_pieces: int | None = None,
    ) -> Game:
        """Play until the game is lost, the `sequence` ends or `max_pieces` are placed.

        The generators are `uniform` (the default), `bag`, `sz` and `lcg`.
        """
        session = self.start(board, sequence=sequence, generator=generator, seed=seed)
        session.advance(max_pieces)
        return session.game

    def start(
        self,
        board: Board,
        *,
        sequence: str | None = None,
        generator: str | None = None,
        seed: int = 0,
    ) -> "Session":
        """The game that `play` would play, to be advanced a stretch at a time."""
        supply = Supply.given(generator, seed, sequence)
        return Session(self._engine(board), board, supply)

    def __repr__(self) -> str:
        return f"Player({self.evaluator.name!r}, rules={self.rules.name!r}, depth={self.depth})"

    def _engine(self, board: Board) -> "Engine":
        if not isinstance(board, Board):
            raise InputError(f"expected a Board, not {describe(board)}; see Board.from_text")
        from tetrisai.engine.core import Engine

        size, engines = (board.width, board.height), self._engines.by_size
        if size not in engines:
            engines[size] = Engine(self._strategy, *size)
        return engines[size]


class _Engines(threading.local):
    """Each thread, and each copy of a player, makes engines of its own."""

    def __init__(self) -> None:
        self.by_size: dict[tuple[int, int], Engine] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Engines, ()


class Session:
    """A game in progress, from `Player.start`."""

    def __init__(self, engine: "Engine", board: Board, supply: Supply) -> None:
        from tetrisai.engine.game_loop import GameLoop

        self._loop = GameLoop(engine, board, supply)

    def advance(self, pieces: int | None = 1) -> None:
        """Play up to that many more pieces, or with None to the end of the game."""
        if pieces is None:
            self._loop.play(games=1)
        elif (turns := as_integer(pieces)) >= 0:
            self._loop.play(turns, games=1)
        else:
            raise InputError(f"the number of pieces cannot be negative, as {turns} is")

    @property
    def game(self) -> Game:
        loop = self._loop
        return Game(loop.match.pieces, loop.lines, loop.games > 0, loop.board())

    @property
    def upcoming(self) -> str:
        """The letters of the known pieces, the next one first."""
        return self._loop.upcoming
