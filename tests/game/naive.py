"""The whole game, written slowly and obviously, to check the kernels against.

It shares no code and no table with the package. A board is a tuple of strings of "X" and "-",
top row first.
"""

import math
from collections import namedtuple
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from tests.game.naive_evaluators import evaluator

PIECES = "OISZLJT"
SHAPES = {
    "O": "XX/XX",
    "I": "XXXX X/X/X/X",
    "S": "-XX/XX- X-/XX/-X",
    "Z": "XX-/-XX -X/XX/X-",
    "L": "XXX/X-- X-/X-/XX --X/XXX XX/-X/-X",
    "J": "XXX/--X XX/X-/X- X--/XXX -X/-X/XX",
    "T": "XXX/-X- X-/XX/X- -X-/XXX -X/XX/-X",
}
DROP_SHAPES = {
    "I": "X/X/X/X XXXX",
    "O": "XX/XX",
    "T": "X-/XX/X- -X-/XXX -X/XX/-X XXX/-X-",
    "Z": "-X/XX/X- XX-/-XX",
    "S": "X-/XX/-X -XX/XX-",
    "J": "X--/XXX -X/-X/XX XXX/--X XX/X-/X-",
    "L": "XXX/X-- X-/X-/XX --X/XXX XX/-X/-X",
}
OFFSETS = {
    "analyzer": {"O": [(1, 1)], "I": [(0, 1), (2, 0)]}
    | dict.fromkeys("SZ", ((1, 1), (2, 0)))
    | dict.fromkeys("LJT", ((1, 1), (2, 1), (2, 1), (2, 0))),
    "atari": {"I": [(0, 1), (1, 0)]},
    "basic": {},
}
RULES = [*OFFSETS, "drop", "drop-clear-first"]

# `board` has lost its full rows. `uncleared` has not, and is taller if the piece sticks out.
Placement = namedtuple(
    "Placement", "rotation x y cells board uncleared landing_height lines eroded_cells"
)
Value = namedtuple("Value", "chance_of_losing equity")
Game = namedtuple("Game", "pieces lines over board")


@cache
def cells_of(shape):
    rows = shape.split("/")
    return [(x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "X"]


def place(board, shape, rotation, x, y):
    width, height = len(board[0]), len(board)
    cells = [(x + dx, y + dy) for dx, dy in cells_of(shape)]
    above = max(0, -y)
    rows = ["-" * width] * above + list(board)
    for cx, cy in cells:
        row = rows[above + cy]
        rows[above + cy] = row[:cx] + "X" + row[cx + 1 :]
    kept = [row for row in rows if "-" in row]
    lines = len(rows) - len(kept)
    cleared = ["-" * width] * (height - len(kept)) + kept
    eroded = lines * sum("-" not in rows[above + cy] for _, cy in cells)
    tall = shape.count("/") + 1
    landing_height = height - y - tall + (tall - 1) / 2
    return Placement(
        rotation, x, y, cells, tuple(cleared), tuple(rows), landing_height, lines, eroded
    )


def drop(board, piece, rotation, x):
    """The piece falls from above everything."""
    shape = DROP_SHAPES[piece].split()[rotation]
    y = next((y for y, row in enumerate(board) if "X" in row), len(board)) - 4
    while all(
        y + 1 + dy < 0 or (y + 1 + dy < len(board) and board[y + 1 + dy][x + dx] == "-")
        for dx, dy in cells_of(shape)
    ):
        y += 1
    return place(board, shape, rotation, x, y)


def fits(board, shape, x, y):
    width, height = len(board[0]), len(board)
    for dx, dy in cells_of(shape):
        if not (0 <= x + dx < width and 0 <= y + dy < height and board[y + dy][x + dx] == "-"):
            return False
    return True


@dataclass
class Rules:
    name: str
    sliding: bool = False
    turning: str = "anticlockwise"

    def placements(self, board, piece):
        """The moves that do not lose, in the order (rotation, x, y)."""
        return self.steered(board, piece) if self.name in OFFSETS else self.dropped(board, piece)

    def dropped(self, board, piece):
        moves = [
            drop(board, piece, rotation, x)
            for rotation, shape in enumerate(DROP_SHAPES[piece].split())
            for x in range(len(board[0]) - len(shape.split("/")[0]) + 1)
        ]
        if self.name == "drop":
            return [move for move in moves if move.y >= 0]
        return [move for move in moves if len(move.board) == len(board)]

    def steered(self, board, piece):
        shapes, offsets = SHAPES[piece].split(), self.offsets(piece)
        reached, to_try = set(), [(0, *self.spawn(board, piece))]
        while to_try:
            rotation, x, y = position = to_try.pop()
            if position in reached or not fits(board, shapes[rotation], x, y):
                continue
            reached.add(position)
            turned = (rotation + (1 if self.turning == "clockwise" else -1)) % len(shapes)
            dx, dy = (
                new - old for new, old in zip(offsets[turned], offsets[rotation], strict=True)
            )
            to_try += [(rotation, x - 1, y), (rotation, x + 1, y), (turned, x + dx, y + dy)]
            if self.sliding:
                to_try.append((rotation, x, y + 1))
        resting = set()
        for rotation, x, y in reached:
            while not self.sliding and fits(board, shapes[rotation], x, y + 1):
                y += 1
            if not fits(board, shapes[rotation], x, y + 1):
                resting.add((rotation, x, y))
        return [place(board, shapes[position[0]], *position) for position in sorted(resting)]

    def offsets(self, piece):
        return OFFSETS[self.name].get(piece, [(0, 0)] * 4)

    def spawn(self, board, piece):
        width = len(board[0])
        base = {
            "analyzer": 3 * (width - 3) // 7,
            "atari": 4 * (width - 4) // 6,
            "basic": 0 if width <= 4 else (width - 2) // 2,
        }[self.name]
        dx, dy = self.offsets(piece)[0]
        return (0 if width < dx + 4 else base + dx), dy

    def blocked_spawns(self, board):
        if self.name not in OFFSETS:
            return 0
        return sum(
            not fits(board, SHAPES[piece].split()[0], *self.spawn(board, piece)) for piece in PIECES
        )


class Player:
    """Takes the arguments of `tetrisai.Player`."""

    def __init__(
        self,
        preset,
        *,
        rules=None,
        sliding=None,
        turning="anticlockwise",
        known_pieces=None,
        depth=None,
        weights=None,
        before_clearing=None,
    ):
        self.evaluator = evaluator(preset, weights or {}, before_clearing)
        rules = rules or published_rules(preset)
        self.rules = Rules(rules, rules == "basic" if sliding is None else sliding, turning)
        self.known_pieces = known_pieces or 1
        self.depth = depth or self.known_pieces

    def rank(self, board, letters):
        """(placement, value) for each move, in the order of preference."""
        unknown = "?" * (self.depth - len(letters))
        left, ranked = self.options(board, letters + unknown, ()), []
        while left:
            lowest = min(value for _, value in left)
            ranked.append(next(option for option in left if self.tied(option[1], lowest)))
            left.remove(ranked[-1])
        return ranked

    def tied(self, value, lowest):
        same_chance = value.chance_of_losing == lowest.chance_of_losing
        return same_chance and value.equity <= lowest.equity + self.evaluator.tolerance

    def options(self, board, letters, path):
        moves = self.rules.placements(board, letters[0])
        return [(move, self.value((*path, move), letters[1:])) for move in moves]

    def value(self, path, letters):
        """The value of the moves in `path`, when `letters` are still to be played."""
        if not letters:
            return Value(0, self.evaluator.equity(path, self.rules))
        board = path[-1].board
        dead = self.evaluator.dead(board)
        lost = Value(1, math.inf) if dead is None else Value(0, dead)
        outcomes = []
        for piece in PIECES if letters[0] == "?" else letters[0]:
            options = self.options(board, piece + letters[1:], path)
            outcomes.append(min((value for _, value in options), default=lost))
        survivals = [(1 - chance, equity) for chance, equity in outcomes if chance < 1]
        if not survivals:
            return lost
        surviving = sum(chance for chance, _ in survivals)
        mean = sum(chance * equity for chance, equity in survivals) / surviving
        return Value(1 - Fraction(surviving) / len(outcomes), mean)

    def play(self, board, sequence, max_pieces=None):
        pieces = lines = 0
        for _ in sequence[:max_pieces]:
            ranked = self.rank(board, sequence[pieces:][: min(self.known_pieces, self.depth)])
            if not ranked:
                return Game(pieces, lines, True, board)
            move, _ = ranked[0]
            board, pieces, lines = move.board, pieces + 1, lines + move.lines
        return Game(pieces, lines, False, board)


def published_rules(preset):
    if preset == "tengstrand-2011":
        return "basic"
    return "analyzer" if preset.startswith("tengstrand") else "drop"


def lcg(seed, count):
    letters = []
    for _ in range(count):
        seed = (1664525 * seed + 1013904223) % 2**32
        letters.append(PIECES[seed % 7])
    return "".join(letters)
