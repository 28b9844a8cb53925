"""The messages: each is a line of JSON with a `type`. Unknown types and keys are ignored."""

import json
from collections.abc import Mapping
from typing import Any

from tetrisai.board import Board
from tetrisai.errors import InputError, shorten
from tetrisai.guideline.rules import FACINGS, HEIGHT, PIECES, SPINS, WIDTH, Placement, cells_at
from tetrisai.guideline.state import State, bag_after

Message = Mapping[str, Any]

SEVEN_BAG = "seven_bag"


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
    masks = [sum(1 << x for x, cell in enumerate(row) if cell is not None) for row in rows]
    board = Board.from_rows(WIDTH, [0] * (HEIGHT - len(masks)) + masks[::-1])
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
