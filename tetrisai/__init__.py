"""Tetris under the rules of Tengstrand's Tetris Analyzer and of the research literature."""

from tetrisai.board import Board
from tetrisai.errors import InputError
from tetrisai.outcomes import Game, Move
from tetrisai.player import Player, Session

__all__ = ["Board", "Game", "InputError", "Move", "Player", "Session"]
