"""The seven pieces, their rotations, and the order in which a game gets them.

`lcg` is Tengstrand's: s becomes (1664525 * s + 1013904223) mod 2**32, and the piece is s mod 7 in
"OISZLJT". Its seeds are starting points on one cycle.
"""

from dataclasses import dataclass

from tetrisai.errors import InputError, match_name, under
from tetrisai.inputs import as_integer, describe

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
GENERATORS = ("uniform", "bag", "sz", "lcg")  # in the kernel's order
_OTHER_NAMES = {"7-bag": "bag", "7bag": "bag", "random": "uniform"}
_SEPARATORS = str.maketrans("", "", " \t\r\n,;\xa0\ufeff")

Cells = tuple[tuple[int, int], ...]  # each (x, y)


@dataclass(frozen=True)
class Shape:
    """A piece in one rotation. Its cells are (x, y) from the top left corner of its box."""

    cells: Cells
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


def piece_letters(letters: object) -> str:
    """Read a string or a list of letters, in either case. Spaces and commas are ignored."""
    if isinstance(letters, list | tuple) and all(isinstance(part, str) for part in letters):
        letters = "".join(letters)
    if not isinstance(letters, str):
        raise InputError(f"pieces are given as letters, such as 'SL', not {describe(letters)}")
    text = letters.translate(_SEPARATORS).upper()
    if strangers := set(text) - set(LETTERS):
        stranger = min(strangers, key=text.index)
        raise InputError(f"{stranger!r} is not a piece; choose from {', '.join(LETTERS)}")
    return text


@dataclass(frozen=True)
class Supply:
    """A generator with its seed, or else a fixed sequence."""

    generator: str | None = "uniform"
    seed: int = 0
    sequence: str = ""

    @classmethod
    def given(cls, generator: object = None, seed: object = 0, sequence: object = None) -> "Supply":
        """Check what a user asked for."""
        if sequence is not None:
            if generator is not None:
                raise InputError("give a sequence or a generator, not both", ("sequence",))
            with under("sequence"):
                return cls(None, 0, piece_letters(sequence))
        name = "uniform" if generator is None else str(generator)
        if len(name) > 2 and set(name) <= set(LETTERS):  # letters, where a name was expected
            return cls.given(sequence=name)
        name = _OTHER_NAMES.get(name.strip().casefold(), name)
        return cls(
            match_name(name, GENERATORS, "generator", ("generator",)), as_integer(seed, ("seed",))
        )

    @property
    def is_random(self) -> bool:
        """Whether a copy of a game can be given pieces of its own."""
        return self.generator not in (None, "lcg")
