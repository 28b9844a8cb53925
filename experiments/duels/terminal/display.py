"""A duel as the terminal shows it."""

from rich.console import Console
from rich.text import Text

from experiments.duels.games import EMPTY, STONES
from experiments.duels.history import Duel, Seat
from tetrisai.inputs import printable

_MARK = "bold #7ee7ff"


def label(seat: Seat) -> str:
    return printable(f"{seat.name} ({seat.level})")


def picture(duel: Duel, console: Console) -> Text:
    """The board, and under it the players and the standing. Without colour, stones are letters."""
    game = duel.game
    discs = bool(console.color_system) and not console.no_color and not console.options.ascii_only
    ground = f"on {game.colours[EMPTY]}"

    def stone(cell: str) -> Text:
        if cell == EMPTY:
            return Text("·" if discs else cell, "#b8c4d8")
        return Text("●" if discs else cell, game.colours[cell])

    legal = 0 if duel.over else duel.position.moves()
    last = duel.turns[-1].move if duel.turns else 0

    def square(bit: int) -> Text:
        cell = game.cell(duel.position, duel.side, bit)
        if bit & legal and cell == EMPTY:
            return Text.assemble(" ", ("+", _MARK), " ", style=ground)
        left, right = "()" if bit & legal else "[]" if bit & last else "  "
        return Text.assemble((left, _MARK), stone(cell), (right, _MARK), style=ground)

    lines = [Text(), Text("   " + "".join(f" {column} " for column in game.column_labels), "bold")]
    for name, row in zip(game.row_labels, game.squares, strict=True):
        lines.append(Text.assemble((f" {name} ", "bold"), *map(square, row)))
    lines.append(Text())
    for side, seat in enumerate(duel.seats):
        swatch = Text.assemble(" ", stone(STONES[side]), " ", style=ground)
        words = f" {game.sides[side]}: {label(seat)}, match score {duel.points(side):g}"
        lines.append(Text.assemble(swatch, words))
    lines += map(Text, game.score_lines(duel.position, duel.side))
    return Text("\n").join(lines)
