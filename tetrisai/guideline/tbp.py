"""The Tetris Bot Protocol (https://github.com/tetris-bot-protocol/tbp-spec), and a player as a bot.

Each message is a line of JSON with a `type`. Unknown types and keys are ignored.
"""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from tetrisai.board import Board
from tetrisai.errors import InputError, shorten
from tetrisai.guideline.player import Player, warm_up
from tetrisai.guideline.rules import (
    FACINGS,
    HEIGHT,
    PIECES,
    SPINS,
    WIDTH,
    Placement,
    bag_after,
    cells_at,
)
from tetrisai.guideline.state import State

Message = Mapping[str, Any]

SEVEN_BAG = "seven_bag"


def serve(player: Player, lines: Iterable[bytes]) -> Iterator[Message]:
    """The answers to a front end's lines, until it says `quit` or has no more."""
    yield {
        "type": "info",
        "name": f"tetrisai {player.strategy.name}",
        "version": version("tetrisai"),
        "author": "tetrisai",
        "features": [],
    }
    greedy, state = Player(player.strategy, beam=1), None
    for number, line in enumerate(filter(bytes.strip, lines), 1):
        try:
            match (message := decode(line))["type"]:
                case "quit":
                    return
                case "rules":
                    warm_up()
                    yield {"type": "ready"}
                case "start":
                    state = read_start(message)
                case "stop":
                    state = None
                case "new_piece" if state:
                    state = state.with_queue(message.get("piece", "?"))
                case "play" if state:
                    state = _after(state, read_move(message.get("move")))
                case "suggest":
                    yield _suggestion(player, greedy, state or State(Board(), ""))
        except InputError as error:
            raise InputError(f"message {number}: {error}") from None


def _suggestion(player: Player, greedy: Player, state: State) -> Message:
    """The best move, and then all the others, for a front end whose rules forbid that one."""
    nodes, started = player.nodes, time.perf_counter()
    cleared = state.without_full_rows()
    best = player.choose(cleared)
    nodes, seconds = player.nodes - nodes, time.perf_counter() - started
    others = [entry.move for entry in greedy.rank(cleared) if entry.move != best]
    placements = [move.placement for move in [best, *others] if move]
    return {
        "type": "suggestion",
        "moves": [*map(write_move, placements if cleared == state else _lifted(placements, state))],
        "move_info": {"nodes": nodes, "nps": nodes / max(seconds, 1e-9)},
    }


def _lifted(placements: list[Placement], state: State) -> list[Placement]:
    """A front end's full rows stay until the next piece locks, and that piece lies on them."""
    rise, legal = state.full_rows.bit_count(), [move.placement for move in state.moves()]
    lifted = [p._replace(cells=tuple((x, y + rise) for x, y in p.cells)) for p in placements]
    return [each for each in dict.fromkeys(lifted + legal) if each in legal]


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


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def decode(line: bytes) -> Message:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        text = shorten(line.decode(errors="replace").strip())
        raise InputError(f"expected a JSON object with a 'type', not {text!r}")
    return message


def write_move(placement: Placement) -> Message:
    """A piece's location is its centre, in the first facing that covers its cells."""
    piece, cells, spin = placement
    for facing, orientation in enumerate(FACINGS):
        right, up = cells_at(piece, facing)[0]
        x, y = cells[0][0] - right, cells[0][1] - up
        if cells_at(piece, facing, x, y) == cells:
            location = {"type": piece, "orientation": orientation, "x": x, "y": y}
            return {"location": location, "spin": spin}
    raise ValueError(f"{cells} are not the cells of a {piece}")


def read_move(move: Any) -> Placement:
    match move:
        case {
            "location": {"type": str(piece), "orientation": facing, "x": int(x), "y": int(y)}
        } if piece in tuple(PIECES) and facing in FACINGS and move.get("spin", "none") in SPINS:
            cells = cells_at(piece, FACINGS.index(facing), x, y)
            return Placement(piece, cells, move.get("spin", "none"))
    raise InputError(f"expected a move with a location and a spin, not {shorten(json.dumps(move))}")


def write_start(state: State) -> Message:
    board = [["G" if (c >> y) & 1 else None for c in state.columns] for y in range(HEIGHT)]
    return {
        "type": "start",
        "board": board,
        "queue": list(state.queue),
        "hold": state.held,
        "combo": state.combo,
        "back_to_back": state.back_to_back,
        "randomizer": {"type": SEVEN_BAG, "bag_state": list(bag_after(state.bag, state.queue))},
    }


def read_start(message: Message) -> State:
    rows = message.get("board")
    if not isinstance(rows, list) or not all(isinstance(r, list) and len(r) == WIDTH for r in rows):
        raise InputError(f"a 'start' needs a 'board': {HEIGHT} rows of {WIDTH} cells, floor first")
    columns = [sum((row[x] is not None) << y for y, row in enumerate(rows)) for x in range(WIDTH)]
    board = Board.from_columns(columns, max(len(rows), HEIGHT))
    queue = State(board, message.get("queue", [])).queue
    match message.get("randomizer"):
        case {"type": "seven_bag", "bag_state": left}:
            bag = _bag_before(State(board, "", bag=left).bag, queue)
        case _:
            bag = PIECES
    combo, back_to_back = message.get("combo", 0), message.get("back_to_back", False)
    return State(board, queue, message.get("hold"), combo, back_to_back, bag)


def _bag_before(bag: str, drawn: str) -> str:
    """The reverse of `bag_after`."""
    for piece in reversed(drawn):
        bag = piece if piece in bag else bag + piece
    return bag
