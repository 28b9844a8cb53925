"""What a game looks like: its cells with the letters of their pieces, and its moves in words."""

from tetrisai.board import EMPTY, WALL, Board
from tetrisai.guideline.rules import FIELD, HEIGHT, WIDTH
from tetrisai.guideline.state import Move, State

GARBAGE = "X"
SHOWN_ROWS = FIELD + 2  # as far up as a new piece reaches

_CLEARS = ("", "single", "double", "triple", "tetris")
_SPINS = {"none": "", "mini": "T-spin mini", "full": "T-spin"}


class Picture:
    """Follows a game move by move. Its rows are kept floor first."""

    def __init__(self, board: Board) -> None:
        rows = [list(row.strip(WALL)) for row in board.to_text().split()[-2::-1]]
        self._rows = rows + [[EMPTY] * WIDTH for _ in range(HEIGHT - len(rows))]

    def lock(self, move: Move) -> None:
        for x, y in move.cells:
            self._rows[y][x] = move.piece
        for y in reversed(move.cleared):
            del self._rows[y]
            self._rows.append([EMPTY] * WIDTH)

    def lift(self, holes: list[int]) -> None:
        for hole in holes:
            self._rows.insert(0, [EMPTY if x == hole else GARBAGE for x in range(WIDTH)])
            self._rows.pop()

    def rows(self, landing: Move | None = None) -> list[str]:
        """The field, top row first, with a move that is about to be made in lower case."""
        rows = [row.copy() for row in self._rows]
        if landing:
            for x, y in landing.cells:
                rows[y][x] = landing.piece.lower()
        return ["".join(row) for row in reversed(rows[:SHOWN_ROWS])]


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


def walled(rows: list[str], trimmed: bool = False) -> list[str]:
    """With walls and a floor. If `trimmed`, only one empty row is left above the stack."""
    empty = next((y for y, row in enumerate(rows) if row.strip(EMPTY)), len(rows))
    shown = rows[max(empty - 1, 0) :] if trimmed else rows
    return [WALL + row + WALL for row in (*shown, WALL * WIDTH)]
