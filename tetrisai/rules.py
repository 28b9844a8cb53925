"""The rule sets: where pieces appear, how they may move, and when a game is lost.

A steered piece spawns in rotation 0, at the base column plus that rotation's offset. A turn moves
its corner by the difference between the two rotations' offsets. Tetris Analyzer's own generator
misses a turn on a few ragged boards, and there we find moves that it does not.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tetrisai.errors import InputError, match_name
from tetrisai.inputs import as_boolean
from tetrisai.pieces import DROPPED_SHAPES, LETTERS, SPAWNED_SHAPES, Shapes

TURNINGS = {"anticlockwise": -1, "clockwise": 1}  # what a turn adds to the rotation's number

Offsets = dict[str, tuple[tuple[int, int], ...]]  # of each rotation's box, by the pieces' letters


@dataclass(frozen=True)
class _Spawn:
    base_column: Callable[[int], int]  # from the board's width
    offsets: Offsets


_SPAWNS = {
    "analyzer": _Spawn(
        lambda width: 3 * (width - 3) // 7,
        {
            "O": ((1, 1),),
            "I": ((0, 1), (2, 0)),
            **dict.fromkeys("SZ", ((1, 1), (2, 0))),
            **dict.fromkeys("LJT", ((1, 1), (2, 1), (2, 1), (2, 0))),
        },
    ),
    "atari": _Spawn(lambda width: 4 * (width - 4) // 6, {"I": ((0, 1), (1, 0))}),
    "basic": _Spawn(lambda width: (width - 2) // 2 if width > 4 else 0, {}),
}
RULE_SETS = (*_SPAWNS, "drop", "drop-clear-first")


@dataclass(frozen=True)
class RuleSet:
    name: str
    sliding: bool = False
    turning: str = "anticlockwise"

    @classmethod
    def named(cls, name: object, sliding: object = None, turning: object = None) -> "RuleSet":
        """A rule set with its own habits for whatever is None."""
        rules = cls(match_name(name, RULE_SETS, "rules", ("rules",)))
        slides = rules.name == "basic" if sliding is None else as_boolean(sliding, ("sliding",))
        if slides and not rules.spawns:
            reason = f"under the '{rules.name}' rules a piece falls straight down and cannot slide"
            raise InputError(reason, ("sliding",))
        if turning is not None:
            spelling = str(turning).casefold().replace("-", "").replace("counter", "anti")
            turning = match_name(spelling, TURNINGS, "turning", ("turning",))
            if rules.spawns:  # a dropped piece never turns
                rules = replace(rules, turning=turning)
        return replace(rules, sliding=slides)

    @property
    def spawns(self) -> bool:
        return self.name in _SPAWNS

    @property
    def clears_first(self) -> bool:
        return self.name == "drop-clear-first"

    @property
    def shapes(self) -> Shapes:
        return SPAWNED_SHAPES if self.spawns else DROPPED_SHAPES

    def offset(self, piece: int, rotation: int) -> tuple[int, int]:
        offsets = _SPAWNS[self.name].offsets.get(LETTERS[piece])
        return offsets[rotation] if offsets else (0, 0)

    def spawn(self, piece: int, width: int) -> tuple[int, int]:
        """The top left corner of a piece that has just appeared, in rotation 0."""
        dx, dy = self.offset(piece, 0)
        return (_SPAWNS[self.name].base_column(width) + dx if width >= dx + 4 else 0), dy

    def slots(self, piece: int, width: int) -> list[tuple[int, int]]:
        """Every (rotation, x) of a piece, in the order that settles ties."""
        shapes = enumerate(self.shapes[piece])
        return [(rotation, x) for rotation, shape in shapes for x in range(width - shape.width + 1)]
