"""A whole `Problem` from a user's file, which a config names as `game: mine.py:MyProblem`."""

import inspect
from pathlib import Path
from typing import Any

from experiments.core.problem import Candidate, Problem
from tetrisai.errors import InputError, match_name
from tetrisai.inputs.paths import FunctionReference
from tetrisai.usercode.errors import explained
from tetrisai.usercode.files import Files, name_of


def problem_in_file(reference: FunctionReference, folder: Path) -> type[Problem]:
    """This runs the file."""
    file = name_of(reference.file, folder)
    return _travelling(Files.read(folder, [file]), file, reference.name)


def _travelling(files: Files, file: str, name: str | None) -> type[Problem]:
    """The user's class, with its files in its identity and in its pickle."""
    found = _find(files, file, name)

    class Travelling(found):  # type: ignore[valid-type, misc]
        def __init__(self, settings: Any, measure: Any, folder: Path) -> None:
            super().__init__(settings, measure, folder)
            game = getattr(self, "game", {})
            self.game: Any = {**game, "files": {**game.get("files", {}), **files.digests}}

        def outside_code(self, candidate: Candidate) -> str:
            return f"{file}:{found.__name__}"

        def __reduce__(self) -> tuple[Any, ...]:
            # The file is run before the state is read, which may need the classes that it defines.
            return _blank, (files, file, found.__name__), self.__getstate__()

        def __copy__(self) -> Problem:
            copy: Problem = object.__new__(type(self))
            vars(copy).update(vars(self))
            return copy

    return Travelling


def _blank(files: Files, file: str, name: str) -> Problem:
    return object.__new__(_travelling(files, file, name))


def _find(files: Files, file: str, name: str | None) -> type[Problem]:
    try:
        module = files.load(file)
    except (Exception, SystemExit) as error:
        raise InputError(f"{file}: {explained(error)}") from None
    problems = {
        key: each
        for key, each in vars(module).items()
        if inspect.isclass(each)
        and issubclass(each, Problem)
        and each.__module__ == module.__name__
    }
    if not problems or (name is None and len(problems) > 1):
        raise InputError(f"name a subclass of Problem that {file} defines, as in {file}:MyProblem")
    found = problems[match_name(name or next(iter(problems)), problems, f"problem in {file}")]
    if lacking := sorted(found.__abstractmethods__):
        raise InputError(f"{found.__name__} lacks the methods {', '.join(lacking)}")
    return found
