"""A user's own evaluator: a Python function, which we compile."""

import ast
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from numpy.typing import NDArray

from tetrisai.errors import InputError, match_name, spelling_of
from tetrisai.evaluators.base import Evaluator, Scorer
from tetrisai.inputs import read_text

ARGUMENTS = ("rows", "width", "landing_height", "lines", "eroded_cells", "weights")
MOST_WEIGHTS = 10_000


@dataclass(frozen=True)
class Source:
    """A function in a file. The text travels with it, to workers that cannot read the file."""

    file: str
    function: str
    text: str

    @classmethod
    def read(cls, path: Path, function: str) -> "Source":
        """Check what can be checked without running any of it."""
        text = read_text(path)
        try:
            tree = ast.parse(text, str(path))
        except (SyntaxError, ValueError, RecursionError) as error:
            line, reason = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
            raise InputError(f"{path}:{line}: {reason}") from None
        functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        if not any(isinstance(node, ast.Name) and node.id == function for node in ast.walk(tree)):
            function = match_name(function, functions, f"function of {path.name}")
        if node := functions.get(function):
            check_arguments(len(node.args.posonlyargs + node.args.args), f"{path}:{node.lineno}")
        return cls(str(path), function, text)


def check_arguments(count: int, place: str) -> None:
    if count != len(ARGUMENTS):
        expected = f"an evaluator takes the {len(ARGUMENTS)} arguments ({', '.join(ARGUMENTS)})"
        raise InputError(f"{place}: {expected}, not {count}")


@dataclass(frozen=True, eq=False)
class Custom(Evaluator):
    """Its weights have any names, and reach the function as an array, in the order given."""

    kind = "custom"

    function: Source | Callable[..., float] = field(kw_only=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.name, dict(self.weights), self.function)

    def with_weights(self, changes: object) -> Self:
        changed = super().with_weights(changes)
        if len(changed.weights) > MOST_WEIGHTS:
            raise InputError(f"an evaluator takes at most {MOST_WEIGHTS:,} weights", ("weights",))
        return changed

    def proper_name(self, given: object, key: tuple[str, ...] = ()) -> str:
        # The first weights declare the names. Any other after that is a slip.
        return super().proper_name(given, key) if self.weights else spelling_of(str(given))

    def settings(self) -> dict[str, Any]:
        if not isinstance(self.function, Source):
            raise InputError("put the function in a file, and name it as 'file.py:function'")
        source = self.function
        return {
            "file": Path(source.file).name,
            "function": source.function,
            "source": source.text,
            "order": list(self.weights),
            **super().settings(),
        }

    @classmethod
    def from_settings(
        cls, name: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> Self:
        source = Source(settings["file"], settings["function"], settings["source"])
        weights = {weight: settings["weights"][weight] for weight in settings["order"]}
        return cls(name, weights, function=source)

    def scorer(self, width: int, height: int) -> Scorer:
        from tetrisai.evaluators.compiling import compiled, without_disk_cache
        from tetrisai.kernels import custom, layout

        with without_disk_cache():
            plain = _run(self.function) if isinstance(self.function, Source) else self.function
        function = compiled(plain)
        struct = custom.Custom(layout.word_for(width, height))
        struct.function = function.address
        struct.weight_count = len(self.weights)
        struct.weights[: len(self.weights)] = list(self.weights.values())

        def check() -> None:
            if struct.failed:
                struct.failed = False
                move = (struct.landing_height, struct.lines, struct.eroded_cells)
                weights = struct.weights[: len(self.weights)]
                raise function.failure(struct.rows[:height], width, *move, weights)

        return Scorer(custom.score, struct, {}, check=check)


def _rebuilt(name: str, weights: Mapping[str, float], function: Any) -> Custom:
    return Custom(name, weights, function=function)


@lru_cache(maxsize=64)
def _run(source: Source) -> Any:
    """Run the user's file as a module, and return its function."""
    module = ModuleType(f"tetrisai_evaluator_{abs(hash(source))}")
    module.__file__ = source.file
    sys.modules[module.__name__] = module  # where numba and dataclasses look for it
    try:
        exec(compile(source.text, source.file, "exec"), vars(module))
        return getattr(module, source.function)
    except ModuleNotFoundError as error:
        remedy = "an evaluator is one file, which may import only installed packages"
        raise InputError(f"{blamed(error, source.file, 1)}; {remedy}") from None
    except (Exception, SystemExit) as error:
        raise blamed(error, source.file, 1) from None


def blamed(error: BaseException, file: str, first_line: int) -> InputError:
    """`error`, with the last line of the user's file that it passed through."""
    frames: Sequence[traceback.FrameSummary] = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), first_line)
    return InputError(f"{file}:{line}: {type(error).__name__}: {error}")
