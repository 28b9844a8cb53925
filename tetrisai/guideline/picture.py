"""What a game looks like: its cells with the letters of their pieces, and its moves in words."""

from collections.abc import Sequence

from tetrisai.board import EMPTY, Board
from tetrisai.guideline.rules import FIELD, HEIGHT, WIDTH, Cells
from tetrisai.guideline.state import Move, State

GARBAGE = "X"
SHOWN_ROWS = FIELD + 2  # as far up as a new piece reaches

_CLEARS = ("", "single", "double", "triple", "tetris")
_SPINS = {"none": "", "mini": "T-spin mini", "full": "T-spin"}


def stacked(rows: Sequence[str], holes: Sequence[int] = ()) -> Board:
    """The whole board with these rows on its floor, or on garbage with those holes."""
    garbage = [GARBAGE * hole + EMPTY + GARBAGE * (WIDTH - 1 - hole) for hole in holes]
    return Board.from_letters([*[EMPTY * WIDTH] * HEIGHT, *rows, *garbage][-HEIGHT:])


def cells_of(move: Move, height: int = HEIGHT) -> Cells:
    """As on a `Board` of that height, where y counts from the top."""
    return tuple((x, height - 1 - y) for x, y in move.cells)


def clear_in_words(move: Move) -> str:
    """Such as "back-to-back T-spin double, combo 2". It is empty for a quiet move."""
    words = ["back-to-back" * move.back_to_back_clear, _SPINS[move.spin], _CLEARS[move.lines]]
    parts = [
        " ".join(filter(None, words)),
        "perfect clear" * move.perfect_clear,
        f"combo {move.state.combo}" * (move.state.combo > 1),
    ]
    return ", ".join(filter(None, parts))


def pieces_in_words(state: State, previews: int) -> str:
    return f"hold: {state.held or 'none'}, next: {' '.join(state.queue[: 1 + previews]) or 'none'}"
