"""Tetris under the rules of Tengstrand's Tetris Analyzer and of the research literature.

>>> from tetrisai import Board, Player
>>> Player("dt20").play(Board(10, 20), max_pieces=1000).over
False
"""

from tetrisai.board import Board
from tetrisai.errors import InputError
from tetrisai.outcomes import Game, Move
from tetrisai.player import Player, Session

__all__ = ["Board", "Game", "InputError", "Move", "Player", "Session"]
