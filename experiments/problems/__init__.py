"""The games, each turned into parameters and blocks."""

from importlib import import_module

from experiments.core.problem import Problem
from tetrisai.errors import match_name

# By path, so that a run imports only the game that it plays.
GAMES = {
    "tetris": "experiments.problems.tetris:TetrisProblem",
    "connect-four": "experiments.problems.duels:ConnectFourProblem",
    "ywf": "experiments.problems.duels:YwfProblem",
}


def problem_class(game: str) -> type[Problem]:
    module, name = GAMES[match_name(game, GAMES, "game", ("problem", "game"))].split(":")
    found: type[Problem] = getattr(import_module(module), name)
    return found
