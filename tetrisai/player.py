"""The player: ranks moves and plays games."""

import logging
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tetrisai.board import Board, as_board
from tetrisai.errors import InputError
from tetrisai.evaluators.base import Evaluator
from tetrisai.evaluators.custom import Custom
from tetrisai.inputs import as_count
from tetrisai.outcomes import Game, Move
from tetrisai.pieces import Supply, piece_letters
from tetrisai.player_files import Features, Reference, batched, load_strategy
from tetrisai.rules import RuleSet
from tetrisai.strategy import MAX_DEPTH, Strategy
from tetrisai.usercode.code import Code, evaluator_of

if TYPE_CHECKING:  # the engine imports numba, which only playing needs
    from tetrisai.engine.core import Engine

log = logging.getLogger(__name__)

_said: set[str] = set()


class Player:
    """An evaluator, the rules that it plays by, and how far it looks ahead.

    >>> Player("tengstrand-2011").play(Board(10, 15), sequence="OLIZT")
    Game(pieces=5, lines=1, over=False)

    Args:
        evaluator: A preset, the path of a `best.yaml`, `"file.py:function"` or a function. The
            other arguments change what it comes with. A function is taken as it is now, with a copy
            of all that it refers to.
        rules: A rule set, such as "drop", the literature's, or "analyzer", Tetris Analyzer's.
        sliding: Whether a piece may move and turn on its way down.
        turning: "anticlockwise" or "clockwise".
        known_pieces: The piece in play and those in the preview: 1 to 3.
        depth: How many pieces it searches, 1 to 3. By default, the known ones.
        weights: Changes to the evaluator's weights, by name.
        before_clearing: Whether a linear evaluator scores a board with its full rows still on it.
        better: "higher" for a function whose higher values are better, or "lower" for linear
            weights that are costs.
        batch: Whether the function, such as a network's, takes an array with a row of features for
            each of many moves, and returns their equities. Such a function is not copied: each
            game, and each run as it starts, takes it as it is then.
        features: Those of a batch: a linear preset, in the order of its weights, or their names.

    Raises:
        InputError: Here and in every method, for an argument that is wrong.
    """

    def __init__(
        self,
        evaluator: Reference | Strategy,
        *,
        rules: str | None = None,
        sliding: bool | None = None,
        turning: str | None = None,
        known_pieces: int | None = None,
        depth: int | None = None,
        weights: Mapping[str, float] | None = None,
        before_clearing: bool | None = None,
        better: str | None = None,
        batch: bool | None = None,
        features: Features | None = None,
    ) -> None:
        strategy = batched(load_strategy(evaluator), features, batch)
        if callable(evaluator) and isinstance(own := strategy.evaluator, Custom) and own.batch:
            # A network is trained in place, and a copy would go on playing as the old one.
            strategy = strategy.with_code(Code(own.code.name, live=evaluator))
        self._strategy = strategy.changed(
            rules=rules,
            sliding=sliding,
            turning=turning,
            known_pieces=known_pieces,
            depth=depth,
            weights=weights,
            before_clearing=before_clearing,
            better=better,
        )
        self._local = threading.local()

    @property
    def strategy(self) -> Strategy:
        """All that decides its moves, as plain values that do not change."""
        own = self._strategy.evaluator
        if isinstance(own, Custom) and own.code.live is not None:
            return self._strategy.with_code(evaluator_of(own.code.live))
        return self._strategy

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
        """The piece in play and those in the preview."""
        return self._strategy.known_pieces

    @property
    def depth(self) -> int:
        """How many pieces it searches."""
        return self._strategy.depth

    def rank(self, board: Board, pieces: str) -> list[Move]:
        """Every legal move of a piece, best first. If there is none, the game is lost.

        >>> best = Player("dellacherie").rank(Board(10, 20), "O")[0]
        >>> best.x, best.y, best.lines
        (0, 18, 0)

        Args:
            board: The board before the move.
            pieces: The letter of the piece, then up to two that follow it. All are searched.
        """
        letters = piece_letters(pieces)
        if not 1 <= len(letters) <= MAX_DEPTH:
            raise InputError(f"rank takes 1 to {MAX_DEPTH} pieces, not {len(letters)}")
        return self._engine(board).rank(board, letters)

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

        >>> Player("bcts").play(Board(10, 10), seed=2)
        Game(pieces=1717, lines=678, over=True)

        Args:
            board: The board to start on.
            sequence: The letters of the pieces, in place of a generator.
            generator: "uniform" (the default), "bag", "sz" or "lcg".
            seed: The same seed gives the same pieces.
            max_pieces: By default there is no limit, and a strong player may play for hours.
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
        """The game that `play` would play with these arguments, to be advanced in stretches."""
        supply = Supply.given(generator, seed, sequence)
        return Session(self._engine(board), board, supply)

    def __repr__(self) -> str:
        return f"Player({self.evaluator.name!r}, rules={self.rules.name!r}, depth={self.depth})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._strategy,)

    def _engine(self, board: Board) -> "Engine":
        """Each thread, and each copy of a player, makes engines of its own."""
        from tetrisai.engine.core import Engine

        engines: dict[tuple[int, int], Engine] = vars(self._local).setdefault("engines", {})
        size = as_board(board).width, board.height
        if size not in engines:
            engines[size] = Engine(self._strategy, *size)
            _advise(engines[size], *size)
        return engines[size]


def _advise(engine: "Engine", width: int, height: int) -> None:
    from tetrisai.engine.advice import pieces_a_second, speed_remark

    strategy, why_plain = engine.strategy, engine.scorer.why_plain
    if remark := strategy.remark_on(width, height):
        log.warning("%s.", remark)
    if (remark := engine.scorer.remark()) and _is_news(remark):
        log.warning("%s", remark)
    if why_plain and _is_news((name := strategy.evaluator.name) + why_plain):
        with suppress(InputError):  # on a move that the caller has not asked for
            rate = pieces_a_second(strategy, width, height)
            log.warning("%s", speed_remark(name, rate, why_plain))


def _is_news(remark: str) -> bool:
    """A search of the user's own may make thousands of players of one function."""
    is_new = remark not in _said
    _said.add(remark)
    return is_new


class Session:
    """A game in progress, from `Player.start`. Each may be advanced in a thread of its own.

    >>> session = Player("bcts").start(Board(10, 20), sequence="OLIZT")
    >>> session.advance(2)
    >>> session.game.pieces, session.upcoming
    (2, 'I')
    """

    def __init__(self, engine: "Engine", board: Board, supply: Supply) -> None:
        from tetrisai.engine.game_loop import GameLoop

        self._loop = GameLoop(engine, board, supply)
        self._sharer: threading.Thread | None = threading.current_thread()  # it uses the engine too

    def advance(self, pieces: int | None = 1) -> None:
        """Play up to that many more pieces, or with None to the end of the game."""
        if self._sharer not in (None, threading.current_thread()):
            from tetrisai.engine.core import Engine

            board, self._sharer = self.game.board, None
            self._loop.engine = Engine(self._loop.engine.strategy, board.width, board.height)
        self._loop.play(sys.maxsize if pieces is None else as_count(pieces, "pieces", 0), games=1)

    @property
    def game(self) -> Game:
        """The game so far. What is returned does not change as the session goes on."""
        loop = self._loop
        return Game(loop.matches[0].pieces, loop.lines, loop.games > 0, loop.board())

    @property
    def upcoming(self) -> str:
        """The letters of the known pieces, the next one first."""
        return self._loop.upcoming
