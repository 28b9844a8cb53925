"""The games, each turned into parameters and blocks."""

from pkgutil import resolve_name

from experiments.core.problem import Problem
from tetrisai.errors import match_name

# By path, so that a run imports only the game that it plays.
GAMES = {
    "tetris": "experiments.problems.tetris:TetrisProblem",
    "guideline": "experiments.problems.guideline:GuidelineProblem",
    "connect-four": "experiments.problems.duels:ConnectFourProblem",
    "ywf": "experiments.problems.duels:YwfProblem",
}


def problem_class(game: str) -> type[Problem]:
    name = match_name(game, GAMES, "game", ("problem", "game"))
    found: type[Problem] = resolve_name(GAMES[name])
    return found
