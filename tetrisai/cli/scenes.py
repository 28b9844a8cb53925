"""A player on its board, as the commands show it. Here is all that differs between the games."""

import sys
import time
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from tetrisai import Board, InputError, Player, Session, guideline
from tetrisai.board import EMPTY, WALL
from tetrisai.cli.options import DEFAULT_EVALUATOR
from tetrisai.guideline.fumen import stack_from_text
from tetrisai.guideline.picture import (
    SHOWN_ROWS,
    cells_of,
    clear_in_words,
    pieces_in_words,
    stacked,
)
from tetrisai.guideline.rules import HEIGHT
from tetrisai.guideline.strategy import GAME, USUAL_PRESET, names_a_player
from tetrisai.inputs import printable
from tetrisai.pieces import Cells
from tetrisai.strategy import SETTINGS

_CLASSIC_OPTIONS = (*SETTINGS, "generator", "sequence")
_MODERN_OPTIONS = ("beam", "previews", "hold", "garbage_rate", "held", "combo", "back_to_back")
_SLICE_SECONDS = 0.03
_NO_MOVE = "The piece has no move: the game is lost."


class Scene(ABC):
    """Its games are played in short slices of time, between which a command can draw and listen."""

    heading: str
    board: Board
    columns: tuple[str, ...]  # of a game's scores
    averaged: tuple[str, ...]
    usual_pieces: int | None = None  # after which `play` ends a game

    def begin(self, seed: int, max_pieces: int | None) -> None:
        self.number, self.seed, self._max_pieces = -1, seed - 1, max_pieces or sys.maxsize
        # A piece takes anything from under a microsecond to a second, so the stride is learnt.
        self._stride = 1
        self.total_pieces = 0
        self.next_game()

    def next_game(self) -> None:
        self.number, self.seed = self.number + 1, self.seed + 1
        self.session = self._start()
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

    @abstractmethod
    def _start(self) -> Any:
        """The session of the present seed."""

    @abstractmethod
    def scores(self) -> list[str]: ...

    @abstractmethod
    def rows(self, with_move: bool = False) -> list[str]:
        """The board between its walls, and the move to come in lower case."""

    @abstractmethod
    def facts(self) -> dict[str, str]: ...


class ClassicScene(Scene):
    columns = ("pieces", "lines")
    averaged = ("lines",)

    def __init__(self, evaluator: str, options: Namespace) -> None:
        settings = {name: vars(options)[name] for name in SETTINGS}
        player = self.player = Player(evaluator, weights=dict(options.weight), **settings)
        board = options.board.read(Board.from_text) if options.board else None
        self.board, self._options = board or Board(*player.evaluator.usual_size), options
        player.evaluator.check_board(self.board.width, self.board.height)
        parts = [f"{self.board.width}x{self.board.height}", f"{player.rules.name} rules"]
        if player.rules.sliding:
            parts.append("sliding")
        if player.depth > 1:
            parts.append(f"depth {player.depth} with {player.known_pieces} known")
        self.heading = ", ".join([printable(evaluator), *parts])

    def _start(self) -> Session:
        sequence, generator = self._options.sequence, self._options.generator
        return self.player.start(self.board, sequence=sequence, generator=generator, seed=self.seed)

    def scores(self) -> list[str]:
        return [f"{self.game.pieces:,}", f"{self.game.lines:,}"]

    def rows(self, with_move: bool = False) -> list[str]:
        # `rank` would search every piece that it is given, where the game stops at its depth.
        board, upcoming = self.game.board, self.session.upcoming[: self.player.depth]
        moves = self.player.rank(board, upcoming) if with_move and upcoming else []
        return _drawn(board, moves[0].cells if moves else (), upcoming[:1])

    def facts(self) -> dict[str, str]:
        return {"next": " ".join(self.session.upcoming), "lines": f"{self.game.lines:,}"}

    def ranking(self, pieces: str, top: int | None) -> str:
        if not (moves := self.player.rank(self.board, pieces)):
            return _NO_MOVE
        terms = list(dict.fromkeys(term for move in moves for term in move.terms))
        # "cleared", because a linear evaluator may have a term called "lines".
        rows: list[list[object]] = [["rotation", "x", "y", "cleared", "equity", *terms]]
        for move in moves[:top]:
            values = [move.equity, *(move.terms.get(term, 0.0) for term in terms)]
            rows.append([move.rotation, move.x, move.y, move.lines, *map("{:z.3f}".format, values)])
        return f"{_table(rows)}\n\nAfter the best move:\n{moves[0].board}"


class ModernScene(Scene):
    columns = ("pieces", "lines", "attack", "per piece", "points")
    averaged = ("pieces", "attack")

    def __init__(self, evaluator: str, options: Namespace) -> None:
        self.player, self._options = modern_player(evaluator, options), options
        from_text = partial(stack_from_text, least_height=HEIGHT)
        self.board = options.board.read(from_text) if options.board else Board()
        self._garbage_rate = vars(options).get("garbage_rate") or 0
        self.usual_pieces = None if self._garbage_rate else 1000  # or a good player never loses
        strategy = self.player.strategy
        self._previews, hold = strategy.previews, ", no hold" * (not strategy.hold)
        search = f"beam {strategy.beam}, {strategy.previews} previews{hold}"
        self.heading = f"{printable(strategy.name)}, {GAME} rules, {search}"

    def _start(self) -> guideline.Session:
        return self.player.start(self.board, seed=self.seed, garbage_rate=self._garbage_rate)

    def scores(self) -> list[str]:
        game = self.game
        counts = [f"{count:,}" for count in (game.pieces, game.lines, game.attack)]
        return [*counts, f"{game.attack / max(game.pieces, 1):.3f}", f"{game.points:,}"]

    def rows(self, with_move: bool = False) -> list[str]:
        board, move = self.session.board, with_move and self.player.choose(self.session.state)
        rows = _drawn(board, cells_of(move), move.piece) if move else _drawn(board)
        return rows[-1 - SHOWN_ROWS :]

    def facts(self) -> dict[str, str]:
        session = self.session
        return {
            "hold": session.state.held or "",
            "next": " ".join(session.state.seen(self._previews).queue),
            "last move": clear_in_words(session.last_move) if session.last_move else "",
            "attack": f"{session.attack:,}",
            "garbage waiting": f"{session.waiting:,}",
            "lines": f"{session.lines:,}",
        }

    def ranking(self, pieces: str, top: int | None) -> str:
        options = self._options
        rest = options.held, options.combo or 0, bool(options.back_to_back)
        if not (state := guideline.State(self.board, pieces, *rest)).queue:
            raise InputError("--pieces needs at least the piece to place")
        at_hand = pieces_in_words(state, self._previews)
        if not (ranked := self.player.rank(state)):
            return f"{at_hand}\n{_NO_MOVE}"
        place = ["piece", "hold", "cells (y from the floor)", "spin"]
        rows: list[list[object]] = [[*place, "lines", "attack", "depth", "score"]]
        for entry in ranked[:top]:
            move, cells = entry.move, " ".join(f"{x},{y}" for x, y in entry.move.cells)
            place = [move.piece, "yes" if move.holds else "no", cells, move.spin]
            rows.append([*place, move.lines, move.attack, entry.depth, f"{entry.score:z.2f}"])
        best = ranked[0].move
        board = _drawn(stacked(self.board.letters), cells_of(best), best.piece)
        while not board[1].strip(WALL + EMPTY):  # one empty row stays above the stack
            del board[0]
        features = self.player.features(state, best).items()
        counts = ", ".join(f"{name} {count}" for name, count in features if count)
        return "\n".join([at_hand, _table(rows), "\nThe best move, in lower case:", *board, counts])


def scene_of(evaluator: str | None, options: Namespace) -> ClassicScene | ModernScene:
    """That of the game which is meant. The other game's options are refused."""
    given, is_fumen = vars(options), options.board and options.board.is_fumen
    if given.get("game"):
        is_modern = options.game == GAME
    else:
        is_modern = is_fumen if evaluator is None else names_a_player(evaluator)
    modern = f"the {GAME} game, and a player such as {USUAL_PRESET}"
    for name in _CLASSIC_OPTIONS if is_modern else _MODERN_OPTIONS:
        if given.get(name) is not None:
            game = "the classic game" if is_modern else modern
            options.refuse(f"--{name.replace('_', '-')} is only for {game}")
    if is_modern:
        return ModernScene(USUAL_PRESET if evaluator is None else evaluator, options)
    if is_fumen:
        options.refuse(f"a fumen is only for {modern}")
    return ClassicScene(DEFAULT_EVALUATOR if evaluator is None else evaluator, options)


def modern_player(evaluator: str, options: Namespace) -> guideline.Player:
    search = {name: vars(options)[name] for name in ("beam", "previews", "hold")}
    return guideline.Player(evaluator, weights=dict(options.weight), **search)


def _table(rows: Sequence[Sequence[object]]) -> str:
    texts = [[*map(str, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in texts)


def _drawn(board: Board, cells: Cells = (), piece: str = "") -> list[str]:
    rows = [list(row) for row in board.to_text().split()]
    for x, y in cells:
        if y >= 0:
            rows[y][1 + x] = piece.lower()
    return ["".join(row) for row in rows]
