"""Positions for tests."""

from random import Random

from experiments.duels.engines import ywf
from experiments.duels.engines.position import legal_moves
from experiments.duels.games import CONNECT_FOUR


def after_columns(columns):
    position = CONNECT_FOUR.start
    for column in columns:
        position = position.after(CONNECT_FOUR.read_move(position, str(column)))
    return position


def ywf_position(*rows, token=0):
    """The top left of a board, with X to move."""

    def squares(stone):
        cells = [(r, c, cell) for r, row in enumerate(rows, 1) for c, cell in enumerate(row, 1)]
        return sum(ywf.square(r, c) for r, c, cell in cells if cell == stone)

    return ywf.Ywf(squares("X"), squares("O"), squares("="), token)


def random_game(game, seed):
    """Every position of a game of random moves, the last one included."""
    chance, positions = Random(seed), [game.start]
    while moves := list(legal_moves(positions[-1])):
        positions.append(positions[-1].after(chance.choice(moves)))
    return positions


def play_out(position, players, chance):
    """The outcome (1, 0 or -1) for the first of two players, who is to move, and the moves."""
    moves = []
    while position.moves():
        moves.append(players[len(moves) % 2].choose(position, chance))
        position = position.after(moves[-1])
    return position.outcome() * (-1 if len(moves) % 2 else 1), moves
