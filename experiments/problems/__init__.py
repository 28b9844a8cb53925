"""The games, each turned into parameters and blocks."""

from pathlib import Path
from pkgutil import resolve_name

from experiments.core.problem import Problem
from tetrisai.errors import match_name
from tetrisai.inputs import function_reference

OWN = "own"
OWN_KEYS = ("function", "command")  # either says that the game is a user's own
TETRIS = "tetris"  # the default, and the one whose evaluators may be Python objects
CODE_KEYS = (*OWN_KEYS, "bot")  # a problem with any of these runs in its `folder`

# By path, so that a run imports only the game that it plays.
GAMES = {
    TETRIS: "experiments.problems.tetris:TetrisProblem",
    "guideline": "experiments.problems.guideline.problem:GuidelineProblem",
    "connect-four": "experiments.problems.duels:ConnectFourProblem",
    "ywf": "experiments.problems.duels:YwfProblem",
    OWN: "experiments.problems.own.problem:OwnProblem",
    "match": "experiments.problems.own.match:MatchProblem",
    "trials": "experiments.problems.own.trials:Trials",
}


def problem_class(game: str, folder: Path = Path()) -> type[Problem]:
    """That of one of `GAMES`, or of a reference such as mine.py:MyProblem, whose file is run."""
    if reference := function_reference(game):
        from experiments.problems.own.whole import problem_in_file

        return problem_in_file(reference, folder)
    name = match_name(game, GAMES, "game")
    found: type[Problem] = resolve_name(GAMES[name])
    return found
