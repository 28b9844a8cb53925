"""What the two games have in common: a position, a player's view of it, and the question."""

from collections.abc import Mapping
from random import Random
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field

from experiments.core.sections import Boolean, Integer, Number, Section, choice, read_by
from experiments.web.shelf import ANALYSED_GAMES
from tetrisai.board import Board
from tetrisai.errors import InputError
from tetrisai.guideline.rules import PIECES, PREVIEWS, bag_after
from tetrisai.pieces import Cells, piece_letters

_LONGEST_QUEUE = 1000
_Pieces = Annotated[str, Field(max_length=_LONGEST_QUEUE), read_by(piece_letters)]


class Position(Section):
    rows: tuple[str, ...]  # top first
    pieces: _Pieces = ""
    # Later pieces follow from these, so a game that is stepped back gets the same ones again.
    generator: Annotated[str, choice("uniform", "bag", "sz")] = "uniform"
    bag: _Pieces = PIECES  # what it had left before `pieces` were drawn
    seed: Integer = 0
    placed: Integer = 0
    # The modern game's
    held: _Pieces = ""
    combo: Integer = 0
    back_to_back: Boolean = False

    @property
    def board(self) -> Board:
        """A full row would be cleared, and so vanish under the hand that is drawing it."""
        if any(set(row) <= {*PIECES, "X"} for row in self.rows):
            raise InputError(
                "a row is full, so a game would have cleared it; empty one of its cells"
            )
        return Board.from_text(self.rows)

    def after(self, rows: tuple[str, ...], drawn: int = 1, **changes: Any) -> Self:
        """The position once so many pieces have left the queue, which is topped up."""
        pieces, bag = self.pieces[drawn:], bag_after(self.bag, self.pieces[:drawn])
        placed = self.placed + drawn
        while len(pieces) <= PREVIEWS:
            possible = {"bag": bag_after(bag, pieces), "sz": "SZ"}.get(self.generator, PIECES)
            chance = Random(f"{self.seed} {placed + len(pieces)}")
            pieces += possible[int(chance.random() * len(possible))]
        changes |= {"rows": rows, "pieces": pieces, "bag": bag, "placed": placed}
        return self.model_copy(update=changes)


def _with_pieces(position: Position) -> Position:
    return position if position.pieces else position.after(position.rows, drawn=0)


class Contender(Section):
    run: str | None = None
    name: str = ""  # of a preset, or of the run's candidate
    weights: dict[str, Number] = Field(default_factory=dict)  # changes
    search: dict[str, Integer] = Field(default_factory=dict)  # changes, such as to its depth

    def __hash__(self) -> int:
        return hash((self.run, self.name))


class Question(Section):
    game: Annotated[str, choice(*ANALYSED_GAMES)]
    position: Annotated[Position, AfterValidator(_with_pieces)]
    players: list[Contender] = Field(min_length=1, max_length=2)
    rules: str | None = None  # of the classic game: by default, the first player's
    sliding: Boolean | None = None
    garbage_rate: Number = 0.6  # under which the modern game is lost
    text: str = ""  # a board that was pasted


class Option(NamedTuple):
    """A move as a player sees it."""

    piece: str
    cells: Cells  # from the top left, in both games
    remark: str
    value: float
    terms: Mapping[str, float]  # they add up to the value
    after: Position


class Frame(NamedTuple):
    """A moment of a lost game."""

    position: Position
    piece: str
    cells: Cells  # of the move that is made; none at the end
