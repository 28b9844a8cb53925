"""A player of the modern game, for the analyser, where y counts from the top as on any `Board`."""

from collections import deque
from collections.abc import Iterator
from itertools import count as numbers
from itertools import islice, takewhile
from typing import Any

from experiments.web.analyser.position import Cells, Frame, Option, Position, Question, rows_of
from experiments.web.thinking import has_time
from tetrisai.board import EMPTY, Board
from tetrisai.guideline import Move, Player, Session, State
from tetrisai.guideline.picture import SHOWN_ROWS, clear_in_words
from tetrisai.guideline.rules import HEIGHT, WIDTH
from tetrisai.guideline.strategy import Strategy

SEARCH = ("beam", "previews")

_LAST_PIECES = 60


class Modern:
    def __init__(self, strategy: Strategy) -> None:
        self._player = Player(strategy)

    def describe(self, position: Position) -> dict[str, Any]:
        strategy = self._player.strategy
        return {
            "weights": dict(strategy.weights),
            "search": {key: getattr(strategy, key) for key in SEARCH},
            "sees": 1 + strategy.previews,
            "measure": "Score",
            "lower_is_better": False,
        }

    def rank(self, position: Position) -> list[Option]:
        state, board, weights = _state(position), _whole_board(position), self._player.weights
        ranking = self._player.rank(state)
        features = self._player.features_of(state, [ranked.move for ranked in ranking])
        options = []
        for ranked, counts in zip(ranking, features, strict=True):
            move = ranked.move
            terms = {name: weights[name] * count for name, count in counts.items()}
            terms["lookahead"] = ranked.score - sum(terms.values())
            loses = ranked.depth < ranking[0].depth
            words = ["hold" * move.holds, clear_in_words(move), "leads to a loss" * loses]
            remark, cells = ", ".join(filter(None, words)), _cells(move, len(position.rows))
            after = _after(position, board, move)
            options.append(Option(move.piece, cells, remark, ranked.score, terms, after))
        return options

    def play(self, position: Position) -> Position | None:
        move = self._player.choose(_state(position))
        return _after(position, _whole_board(position), move) if move else None

    def lost_games(self, question: Question, count: int) -> list[list[Frame]]:
        """It loses often enough under garbage for plain play to find them."""
        seeds = takewhile(lambda _: has_time(), numbers(question.position.seed * 2**32))
        rate = question.garbage_rate
        sessions = (self._player.start(seed=seed, garbage_rate=rate) for seed in seeds)
        endings = (list(deque(_frames(session), _LAST_PIECES)) for session in sessions)
        return list(islice((frames for frames in endings if not frames[-1].cells), count))


def _frames(session: Session) -> Iterator[Frame]:
    """Until the game is lost, or the time is up."""
    while True:
        state, position = session.state, _position_of(session)
        session.advance()
        if (move := session.last_move) is None or session.state is state:
            yield Frame(position, state.queue[0], ())
            return
        yield Frame(position, move.piece, _cells(move, len(position.rows)))
        if not has_time():
            return


def _position_of(session: Session) -> Position:
    state, rows = session.state, session.picture.rows()
    if max(state.columns).bit_length() > SHOWN_ROWS:
        rows = _trimmed(rows_of(state.board)[:-SHOWN_ROWS] + rows)
    return Position.model_construct(
        rows=rows, pieces=state.queue, generator="bag", bag=state.bag, **_extras(state)
    )


def _state(position: Position) -> State:
    extras = position.held or None, position.combo, position.back_to_back, position.bag
    return State(position.board, position.pieces, *extras)


def _extras(state: State) -> dict[str, Any]:
    return {"held": state.held or "", "combo": state.combo, "back_to_back": state.back_to_back}


def _whole_board(position: Position) -> Board:
    return Board.from_text(position.rows, least_height=HEIGHT)


def _after(position: Position, board: Board, move: Move) -> Position:
    rows = _trimmed(rows_of(board.after(_cells(move, board.height), move.piece)))
    drawn = len(position.pieces) - len(move.state.queue)
    return position.after(rows, drawn, **_extras(move.state))


def _cells(move: Move, height: int) -> Cells:
    return [(x, height - 1 - y) for x, y in move.cells]


def _trimmed(rows: list[str]) -> list[str]:
    """The field, and as much above it as has cells."""
    top = next((y for y, row in enumerate(rows) if row != EMPTY * WIDTH), len(rows))
    return rows[min(top, max(len(rows) - SHOWN_ROWS, 0)) :]
