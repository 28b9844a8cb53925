"""A player of the modern game, for the analyser, where y counts from the top as on any `Board`."""

from collections import deque
from collections.abc import Iterator
from itertools import count as numbers
from itertools import islice, takewhile
from typing import Any

from experiments.web.analyser.position import Frame, Option, Position, Question
from experiments.web.thinking import has_time
from tetrisai.board import Board
from tetrisai.guideline import Move, Player, Session, State
from tetrisai.guideline.picture import SHOWN_ROWS, cells_of, clear_in_words, stacked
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
            "given": dict(strategy.weights),
            "search": {key: getattr(strategy, key) for key in SEARCH},
            "sees": 1 + strategy.previews,
            "measure": "Score",
            "lower_is_better": False,
        }

    def rank(self, position: Position) -> list[Option]:
        state, weights = _state(position), self._player.weights
        ranking = self._player.rank(state)
        features = self._player.features_of(state, [ranked.move for ranked in ranking])
        options = []
        for ranked, counts in zip(ranking, features, strict=True):
            move = ranked.move
            terms = {name: weights[name] * count for name, count in counts.items()}
            terms["lookahead"] = ranked.score - sum(terms.values())
            loses = ranked.depth < ranking[0].depth
            words = ["hold" * move.holds, clear_in_words(move), "leads to a loss" * loses]
            remark, cells = ", ".join(filter(None, words)), cells_of(move, len(position.rows))
            after = _after(position, move)
            options.append(Option(move.piece, cells, remark, ranked.score, terms, after))
        return options

    def play(self, position: Position) -> Position | None:
        move = self._player.choose(_state(position))
        return _after(position, move) if move else None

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
        yield Frame(position, move.piece, cells_of(move, len(position.rows)))
        if not has_time():
            return


def _position_of(session: Session) -> Position:
    state, rows = session.state, _trimmed(session.board)
    return Position.model_construct(
        rows=rows, pieces=state.queue, generator="bag", bag=state.bag, **_extras(state)
    )


def _state(position: Position) -> State:
    extras = position.held or None, position.combo, position.back_to_back, position.bag
    return State(position.board, position.pieces, *extras)


def _extras(state: State) -> dict[str, Any]:
    return {"held": state.held or "", "combo": state.combo, "back_to_back": state.back_to_back}


def _after(position: Position, move: Move) -> Position:
    board = stacked(position.board.letters).after(cells_of(move), move.piece)
    drawn = len(position.pieces) - len(move.state.queue)
    return position.after(_trimmed(board), drawn, **_extras(move.state))


def _trimmed(board: Board) -> tuple[str, ...]:
    """The field, and as much above it as has cells."""
    return board.letters[-max(max(board.columns).bit_length(), SHOWN_ROWS) :]
