"""A whole `Problem` from a user's file, which a config names as `game: mine.py:MyProblem`."""

import inspect
import math
from functools import lru_cache
from pathlib import Path
from typing import Any

from experiments.core.problem import Candidate, Metric, Played, Problem
from tetrisai.errors import InputError, match_name
from tetrisai.inputs.values import FunctionReference
from tetrisai.usercode.code import Code
from tetrisai.usercode.errors import explained
from tetrisai.usercode.files import Files, name_of
from tetrisai.usercode.loading import Loaded


def problem_in_file(reference: FunctionReference, folder: Path) -> type[Problem]:
    """This runs the file."""
    file, listed = name_of(reference.file, folder), Files.read(folder, [])
    return _travelling(Code.in_file(file, reference.name or "", listed))


@lru_cache  # a variant of the problem comes with each task
def _travelling(code: Code) -> type[Problem]:
    """The user's class, with its files in its identity and in its pickle."""
    found = _find(code)

    class Travelling(found):  # type: ignore[valid-type, misc]
        def __init__(self, settings: Any, measure: Any, folder: Path) -> None:
            super().__init__(settings, measure, folder)
            if not isinstance(getattr(self, "metric", None), Metric):
                raise InputError(f"{found.__name__} needs a `metric`, which is a Metric")
            self.title: str = self.title or found.__name__
            self.game: Any = {**self.game, "files": {**self.game.get("files", {}), **code.digests}}

        def play(self, *block: Any) -> Played:
            return _checked(super().play(*block), self)

        def outside_code(self, candidate: Candidate) -> str:
            return f"{code.file}:{found.__name__}"

        def __reduce__(self) -> tuple[Any, ...]:
            # The file is run before the state is read, which may need the classes that it defines.
            return _blank, (code,), self.__getstate__()

        def __copy__(self) -> Problem:
            copy: Problem = object.__new__(type(self))
            vars(copy).update(vars(self))
            return copy

    return Travelling


def _checked(played: object, problem: Problem) -> Played:
    metric = problem.metric
    terms = (term for each in problem.scores() for term in (each.numerator, each.denominator))
    needed = sorted({problem.unit, *terms})
    if not isinstance(played, Played) or not played.sums.keys() >= set(needed):
        raise InputError(f"`play` must return a Played with the sums {', '.join(needed)}")
    total, count = played.sums[metric.numerator], played.sums[metric.denominator]
    least, most = metric.bounds
    if not math.isfinite(total + count) or (count and not least <= total / count <= most):
        remedy = "a score of any sign needs `bounds=(-inf, inf)`"
        raise InputError(f"a block scored {total}/{count}, outside its metric's bounds; {remedy}")
    return played


def _blank(code: Code) -> Problem:
    return object.__new__(_travelling(code))


def _find(code: Code) -> type[Problem]:
    file, name = code.file, code.name
    try:
        module = Loaded(code.files, file, b"").value
    except (Exception, SystemExit) as error:
        raise InputError(f"{file}: {explained(error)}") from None
    problems = {
        key: each
        for key, each in vars(module).items()
        if inspect.isclass(each)
        and issubclass(each, Problem)
        and each.__module__ == module.__name__
    }
    if not problems or (not name and len(problems) > 1):
        raise InputError(f"name a subclass of Problem that {file} defines, as in {file}:MyProblem")
    found = problems[match_name(name or next(iter(problems)), problems, f"problem in {file}")]
    if lacking := sorted(found.__abstractmethods__):
        raise InputError(f"{found.__name__} lacks the methods {', '.join(lacking)}")
    return found
