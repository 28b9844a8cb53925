"""A player as a bot that a front end drives."""

import time
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from tetrisai.board import Board
from tetrisai.errors import InputError
from tetrisai.guideline.player import Player, warm_up
from tetrisai.guideline.rules import HEIGHT, WIDTH, Placement
from tetrisai.guideline.state import State
from tetrisai.guideline.tbp.messages import Message, decode, read_move, read_start, write_move


def serve(player: Player, lines: Iterable[bytes]) -> Iterator[Message]:
    """The answers to a front end's lines, until it says `quit` or has no more."""
    yield {
        "type": "info",
        "name": f"tetrisai {player.strategy.name}",
        "version": version("tetrisai"),
        "author": "tetrisai",
        "features": [],
    }
    bot = _Bot(player)
    for number, line in enumerate(filter(bytes.strip, lines), 1):
        try:
            message = decode(line)
            if message["type"] == "quit":
                return
            if answer := bot.answer(message):
                yield answer
        except InputError as error:
            raise InputError(f"message {number}: {error}") from None


class _Bot:
    def __init__(self, player: Player) -> None:
        self._player = player
        self._greedy = Player(player.strategy, beam=1)
        self._state: State | None = None

    def answer(self, message: Message) -> Message | None:
        match message["type"]:
            case "rules":
                warm_up()
                return {"type": "ready"}
            case "start":
                self._state = read_start(message)
            case "stop":
                self._state = None
            case "new_piece" if self._state:
                self._state = self._state.with_queue(message.get("piece", "?"))
            case "play" if self._state:
                self._state = _after(self._state, read_move(message.get("move")))
            case "suggest":
                return self._suggestion(self._state or State(Board(), ""))
        return None

    def _suggestion(self, state: State) -> Message:
        """The best move, and then all the others, for a front end whose rules forbid that one."""
        nodes, started = self._player.nodes, time.perf_counter()
        best = self._player.choose(state)
        nodes, seconds = self._player.nodes - nodes, time.perf_counter() - started
        others = [entry.move for entry in self._greedy.rank(state) if entry.move != best]
        return {
            "type": "suggestion",
            "moves": [write_move(move.placement) for move in [best, *others] if move],
            "move_info": {"nodes": nodes, "nps": nodes / max(seconds, 1e-9)},
        }


def _after(state: State, placement: Placement) -> State:
    """The front end is the judge of moves, so any is taken whose piece and cells are at hand."""
    piece, cells, _ = placement
    holds = piece != state.queue[:1]
    if not state.queue or (holds and piece != (state.held or state.queue[1:2])):
        raise InputError(f"{piece} is neither the current piece nor the one that hold brings")
    if any(
        not (0 <= x < WIDTH and 0 <= y < HEIGHT) or (state.columns[x] >> y) & 1 for x, y in cells
    ):
        raise InputError(f"the cells of {piece} at {list(cells)} are not empty cells of the board")
    return state.move(placement, holds).state
