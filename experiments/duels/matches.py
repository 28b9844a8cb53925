"""Games between computer players, from random openings."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from experiments.duels.engines.position import Position, legal_moves
from experiments.duels.games import BoardGame
from experiments.duels.players import Computer

# Openings differ in likelihood, and transpose. Still, two of n plies lead to the same position
# less often than once in VARIETY ** n draws, in both games, up to LONGEST_OPENING.
VARIETY = 3
LONGEST_OPENING = 14


class Opening(NamedTuple):
    moves: list[int]
    position: Position


def draw_opening(game: BoardGame[Any], plies: int, chance: Random) -> Opening:
    """So many random moves, after which the game is on and no one move can end it."""
    while True:
        moves: list[int] = []
        position: Position = game.start
        while len(moves) < plies and position.moves():
            moves.append(chance.choice(list(legal_moves(position))))
            position = position.after(moves[-1])
        if position.moves() and all(position.after(move).moves() for move in legal_moves(position)):
            return Opening(moves, position)


def play_out(
    position: Position, players: Sequence[Computer], chance: Random
) -> tuple[int, list[int]]:
    """The outcome (1, 0 or -1) for the first of two players, who is to move, and the moves."""
    moves: list[int] = []
    while position.moves():
        moves.append(players[len(moves) % 2].choose(position, chance))
        position = position.after(moves[-1])
    return position.outcome() * (-1 if len(moves) % 2 else 1), moves
