"""The modern game: hold, kicks, spins and garbage. Here y counts from the floor.

>>> game = Player("cold-clear-2", beam=4).play(seed=1, max_pieces=100)
>>> game.pieces, game.over
(100, False)
"""

from tetrisai.guideline.player import Player, Ranked
from tetrisai.guideline.session import Game, Session
from tetrisai.guideline.state import Move, State, perft

__all__ = ["Game", "Move", "Player", "Ranked", "Session", "State", "perft"]
