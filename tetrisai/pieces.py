"""The seven pieces and their rotations."""

from dataclasses import dataclass

from tetrisai.errors import InputError
from tetrisai.inputs import describe

LETTERS = "OISZLJT"  # a piece's number is its place here
COLOURS = {
    "O": "#f0c808",
    "I": "#22c1dc",
    "S": "#4cb944",
    "Z": "#e5484d",
    "L": "#f58a1f",
    "J": "#3e73e8",
    "T": "#a855d6",
    "X": "#8b909a",  # a cell of no known piece
}
_SEPARATORS = str.maketrans("", "", " \t\r\n,;\xa0\ufeff")


@dataclass(frozen=True)
class Shape:
    """A piece in one rotation. Its cells are (x, y) from the top left corner of its box."""

    cells: tuple[tuple[int, int], ...]
    width: int
    height: int

    @classmethod
    def drawn(cls, drawing: str) -> "Shape":
        rows = drawing.split("/")
        cells = [(x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "X"]
        return cls(tuple(cells), len(rows[0]), len(rows))


Shapes = tuple[tuple[Shape, ...], ...]  # by piece and rotation


def _shapes(**drawings: str) -> Shapes:
    return tuple(tuple(map(Shape.drawn, drawings[letter].split())) for letter in LETTERS)


# Tengstrand and the research literature start from different rotations.
SPAWNED_SHAPES = _shapes(
    O="XX/XX",
    I="XXXX X/X/X/X",
    S="-XX/XX- X-/XX/-X",
    Z="XX-/-XX -X/XX/X-",
    L="XXX/X-- X-/X-/XX --X/XXX XX/-X/-X",
    J="XXX/--X XX/X-/X- X--/XXX -X/-X/XX",
    T="XXX/-X- X-/XX/X- -X-/XXX -X/XX/-X",
)
DROPPED_SHAPES = _shapes(
    O="XX/XX",
    I="X/X/X/X XXXX",
    S="X-/XX/-X -XX/XX-",
    Z="-X/XX/X- XX-/-XX",
    L="XXX/X-- X-/X-/XX --X/XXX XX/-X/-X",
    J="X--/XXX -X/-X/XX XXX/--X XX/X-/X-",
    T="X-/XX/X- -X-/XXX -X/XX/-X XXX/-X-",
)


def piece_numbers(letters: object) -> bytes:
    """Read a string or a list of letters, in either case. Spaces and commas are ignored."""
    if isinstance(letters, list | tuple) and all(isinstance(part, str) for part in letters):
        letters = "".join(letters)
    if not isinstance(letters, str):
        raise InputError(f"pieces are given as letters, such as 'SL', not {describe(letters)}")
    text = letters.translate(_SEPARATORS).upper()
    if strangers := set(text) - set(LETTERS):
        stranger = min(strangers, key=text.index)
        raise InputError(f"{stranger!r} is not a piece; choose from {', '.join(LETTERS)}")
    return bytes(map(LETTERS.index, text))
