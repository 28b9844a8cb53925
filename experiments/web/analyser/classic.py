"""A player of the classic game, for the analyser."""

from typing import Any

from experiments.core.formatting import count as counted
from experiments.web.analyser.position import Frame, Option, Position, Question
from experiments.web.thinking import has_time
from tetrisai import Board, Move, Player
from tetrisai.pieces import Supply
from tetrisai.strategy import Strategy

SEARCH = ("known_pieces", "depth")


class Classic:
    """`Modern` answers the same four questions."""

    def __init__(self, strategy: Strategy) -> None:
        self._player, self._at_a_glance = Player(strategy), Player(strategy, depth=1)
        self._sees = min(strategy.known_pieces, strategy.depth)

    def describe(self, position: Position) -> dict[str, Any]:
        """Its `weights`, its `search`, how many pieces it `sees`, and what its values mean.

        The weights that are `given` imply the others.
        """
        player, board = self._player, position.board
        evaluator = player.evaluator
        # Those that it uses come first, and then those that it could.
        usable = evaluator.weight_names((board.width, board.height))
        names = sorted(usable, key=lambda name: not evaluator.weights.get(name))
        return {
            "weights": {name: evaluator.weight(name) for name in names},
            "given": dict(evaluator.weights),
            "search": {key: getattr(player, key) for key in SEARCH},
            "sees": self._sees,
            "measure": "Equity",
            "lower_is_better": True,
        }

    def rank(self, position: Position) -> list[Option]:
        board, piece = position.board, position.pieces[0]
        moves = self._player.rank(board, position.pieces[: self._sees])
        # A deeper search has no terms, so it is shown as what it adds to a glance.
        glances = self._at_a_glance.rank(board, piece) if self._player.depth > 1 else moves
        by_cells = {glance.cells: glance for glance in glances}

        def option(move: Move) -> Option:
            terms = dict(by_cells[move.cells].terms)
            if glances is not moves:
                terms["lookahead"] = move.equity - by_cells[move.cells].equity
            remark = counted(move.lines, "lines") if move.lines else ""
            after = position.after(move.board.letters)
            return Option(piece, move.cells, remark, move.equity, terms, after)

        return list(map(option, moves))

    def play(self, position: Position) -> Position | None:
        """Where its own move leads. None if it has lost."""
        game = self._player.play(position.board, sequence=position.pieces, max_pieces=1)
        return None if game.over else position.after(game.board.letters)

    def lost_games(self, question: Question, count: int) -> list[list[Frame]]:
        from tetrisai.engine.core import Engine
        from tetrisai.engine.lost_games import lost_games, replay

        position = question.position
        size = position.board.width, position.board.height
        engine = Engine(self._player.strategy, *size)
        supply = Supply(position.generator, position.seed)
        games: list[list[Frame]] = []
        for ending in lost_games(engine, Board(*size), supply, count, has_time):
            games.append([])
            for placed, (board, cells) in enumerate(replay(engine, ending)):
                pieces = ending.pieces[placed:]
                changes = {"rows": board.letters, "pieces": pieces, "placed": placed}
                games[-1].append(Frame(position.model_copy(update=changes), pieces[0], cells))
        return games
