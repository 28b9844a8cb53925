"""A player on its board, as the commands show it: all that differs between the two games."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from tetrisai import Board, InputError, Player, Session, guideline
from tetrisai.cli.options import DEFAULT_EVALUATOR
from tetrisai.guideline.fumen import stack_from_text
from tetrisai.guideline.picture import Picture, clear_in_words, pieces_in_words, walled
from tetrisai.guideline.rules import HEIGHT
from tetrisai.guideline.strategy import GAME, USUAL_PRESET, names_a_player
from tetrisai.inputs import printable

_CLASSIC_PLAYER = (
    "rules",
    "sliding",
    "turning",
    "known_pieces",
    "depth",
    "before_clearing",
    "better",
)
_CLASSIC_OPTIONS = (*_CLASSIC_PLAYER, "generator", "sequence")
_MODERN_OPTIONS = ("beam", "previews", "hold", "garbage_rate", "held", "combo", "back_to_back")
_NO_MOVE = "The piece has no move: the game is lost."


class ClassicScene:
    columns = ("pieces", "lines")  # of a game's scores
    averaged = ("lines",)
    usual_pieces = None  # after which `play` ends a game

    def __init__(self, evaluator: str, options: Namespace) -> None:
        settings = {name: vars(options)[name] for name in _CLASSIC_PLAYER}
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

    def start(self, seed: int) -> Session:
        sequence, generator = self._options.sequence, self._options.generator
        return self.player.start(self.board, sequence=sequence, generator=generator, seed=seed)

    def scores(self, game: Any) -> list[str]:
        return [f"{game.pieces:,}", f"{game.lines:,}"]

    def rows(self, session: Session, ended: bool) -> list[str]:
        """The board between its walls, with the move to come in lower case."""
        board = session.game.board
        rows = [list(row) for row in board.to_text().split()]
        # `rank` would search every piece that it is given, where the game stops at its depth.
        upcoming = session.upcoming[: self.player.depth]
        moves = [] if ended or not upcoming else self.player.rank(board, upcoming)
        for x, y in moves[0].cells if moves else ():
            if y >= 0:
                rows[y][1 + x] = upcoming[0].lower()
        return ["".join(row) for row in rows]

    def pieces(self, session: Session) -> dict[str, str]:
        """The letters of the pieces at hand, under their captions."""
        return {"next": session.upcoming}

    def facts(self, session: Session) -> dict[str, str]:
        return {}

    def last_move(self, session: Session, before: dict[str, str]) -> str:
        """In words and as a board. `before` are the pieces that were at hand."""
        return f"{before['next'][0]}, {session.game.lines:,} lines\n{session.game.board}"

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


class ModernScene:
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

    def start(self, seed: int) -> guideline.Session:
        return self.player.start(self.board, seed=seed, garbage_rate=self._garbage_rate)

    def scores(self, game: Any) -> list[str]:
        counts = [f"{count:,}" for count in (game.pieces, game.lines, game.attack)]
        return [*counts, f"{game.attack / max(game.pieces, 1):.3f}", f"{game.points:,}"]

    def rows(self, session: guideline.Session, ended: bool) -> list[str]:
        return walled(session.picture.rows(None if ended else self.player.choose(session.state)))

    def pieces(self, session: guideline.Session) -> dict[str, str]:
        return {"hold": session.state.held or "", "next": session.state.seen(self._previews).queue}

    def facts(self, session: guideline.Session) -> dict[str, str]:
        return {
            "last move": clear_in_words(session.last_move) if session.last_move else "",
            "attack": f"{session.attack:,}",
            "garbage waiting": f"{session.waiting:,}",
        }

    def last_move(self, session: guideline.Session, before: dict[str, str]) -> str:
        assert session.last_move
        parts = [session.last_move.piece, clear_in_words(session.last_move)]
        parts += [f"{session.attack:,} attack", pieces_in_words(session.state, self._previews)]
        rows = walled(session.picture.rows(), trimmed=True)
        return "\n".join([", ".join(filter(None, parts)), *rows])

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
        board = walled(Picture(self.board).rows(ranked[0].move), trimmed=True)
        features = self.player.features(state, ranked[0].move).items()
        counts = ", ".join(f"{name} {count}" for name, count in features if count)
        return "\n".join([at_hand, _table(rows), "\nThe best move, in lower case:", *board, counts])


Scene = ClassicScene | ModernScene


def scene_of(evaluator: str | None, options: Namespace) -> Scene:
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
