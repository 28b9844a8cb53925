"""A config that is given as a dict may hold a function or a player where a file has a name."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from experiments.core.problem import FROM_PYTHON
from tetrisai.errors import spelling_of
from tetrisai.usercode.survey import name_of_function


def with_names(config: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, object]]:
    """The config with a name in place of each such evaluator, and the evaluators by those names."""
    objects: dict[str, object] = {}

    def plain(data: Any, is_evaluator: bool = False) -> Any:
        if isinstance(data, Mapping):
            return {
                key: plain(value, is_evaluator or spelling_of(str(key)) == "evaluator")
                for key, value in data.items()
            }
        if is_evaluator and isinstance(data, list | tuple):  # the choices of a search
            return [plain(each, is_evaluator) for each in data]
        if is_evaluator and (callable(data) or hasattr(data, "evaluator")):
            return name(data)
        return data

    def name(given: Any) -> str:
        stem = FROM_PYTHON + (name_of_function(given) if callable(given) else given.evaluator.name)
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(each for each in names if objects.setdefault(each, given) is given)

    return plain(config), objects
