"""A user's function as it was at one moment: in a file, or handed to us as an object.

Each reading is an object of its own, so nothing that an earlier one loaded is ever played for it.
"""

import ast
import linecache
import pickle
import posixpath
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from tetrisai.errors import InputError, match_name
from tetrisai.inputs import read_text
from tetrisai.usercode.files import Files, digest_of
from tetrisai.usercode.functions import digests_of, name_of_function, pack
from tetrisai.usercode.needs import files_needed
from tetrisai.usercode.ownership import is_own_file

PICKLE_SUFFIX = ".cloudpickle"

_MOST_LOADED = 16


@dataclass(frozen=True)
class Code(ABC):
    file: str = field(compare=False)
    name: str = field(compare=False)
    # Its copies in other processes are equal to it, so each process loads it once.
    _reading: int = field(default_factory=lambda: uuid4().int, kw_only=True)

    @property
    def function(self) -> Callable[..., Any]:
        """The first use runs the user's code."""
        return _loaded(self)

    @property
    def label(self) -> str:
        return f"{Path(self.file).name}:{self.name}" if self.file else self.name

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Plain data that differs whenever the code does, or anything that it uses."""

    @abstractmethod
    def saved(self, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The keys of a player's file that name this code, and the files to put beside it."""

    @abstractmethod
    def load(self) -> Callable[..., Any]: ...

    def at_home(self) -> AbstractContextManager[None]:
        """Within this, the function finds its data files by their relative paths."""
        return nullcontext()

    def blamed(self, error: BaseException, function: object = None) -> InputError:
        """`error`, with the last line of the user's code that it passed, or else `function`'s."""
        start = getattr(function, "__code__", None)
        place = f"{start.co_filename}:{start.co_firstlineno}" if start else self.file or self.name
        for frame, line in traceback.walk_tb(error.__traceback__):
            if is_own_file(frame.f_code.co_filename):
                place = f"{frame.f_code.co_filename}:{line}"
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return InputError(f"{place}: {kind}{error}")


@dataclass(frozen=True, eq=False)
class Source(Code):
    """A function in a file. The text travels with it, to workers that cannot read the file."""

    text: str
    files: Files | None = None  # this one and those that it needs, if it needs any

    @classmethod
    def read(cls, path: Path, name: str, files: Iterable[str] = ()) -> "Source":
        """Check what can be checked without running any of it. `files` lie beside `path`."""
        text = read_text(path)
        try:
            tree = ast.parse(text, str(path))
        except (SyntaxError, ValueError, RecursionError) as error:
            line, reason = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
            raise InputError(f"{path}:{line}: {reason}") from None
        if name not in _names_in(tree):
            functions = (node.name for node in tree.body if isinstance(node, ast.FunctionDef))
            name = match_name(name, functions, f"function of {path.name}")
        needed = files_needed(path, files)
        return cls(str(path), name, text, needed if len(needed.contents) > 1 else None)

    def settings(self) -> dict[str, Any]:
        file = Path(self.file).name
        others = {k: v for k, v in self.files.digests.items() if k != file} if self.files else {}
        uses = {"files": others} if others else {}
        return {"file": file, "function": self.name, "source": self.text, **uses}

    def saved(self, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
        if not self.files:
            return {"evaluator": f"{stem}.py:{self.name}"}, {f"{stem}.py": self.text.encode()}
        # As many folders deep as a name climbs with `..`, so that all stay within the new one.
        contents, file = self.files.contents, Path(self.file).name
        folder = "/".join([f"{stem}.files", *["in"] * max(name.count("../") for name in contents)])
        keys = {"evaluator": f"{folder}/{file}:{self.name}"}
        beside = {posixpath.normpath(f"{folder}/{name}"): data for name, data in contents.items()}
        return keys | {"files": [f"{folder}/{name}" for name in contents if name != file]}, beside

    def load(self) -> Callable[..., Any]:
        with self.at_home(), without_disk_cache():
            if self.files:
                module = self.files.load(Path(self.file).name)
            else:
                module = ModuleType(f"tetrisai_evaluator_{digest_of(self.text.encode())}")
                module.__file__ = self.file
                sys.modules[module.__name__] = module  # where numba and dataclasses look for it
                _keep_lines(self.file, self.text)
                exec(compile(self.text, self.file, "exec"), vars(module))
        function: Callable[..., Any] = getattr(module, self.name)
        return function

    def at_home(self) -> AbstractContextManager[None]:
        if not self.files or all(name.endswith(".py") for name in self.files.contents):
            return nullcontext()
        return chdir(self.files.place())


@dataclass(frozen=True, eq=False)
class Snapshot(Code):
    """A function object, with a copy of all that it refers to."""

    packed: bytes
    digests: Mapping[str, str]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Code:
        live = Live.of(getattr(function, "py_func", function))
        try:
            return live.snapshot()
        except InputError:  # it cannot be copied, so it plays in this process, but in no run
            return live

    @classmethod
    def read(cls, path: Path) -> Code:
        """A function that `saved` wrote. Like a Python file, it can run any code."""
        try:
            function = pickle.loads(path.read_bytes())
        except Exception as error:
            remedy = "it needs the Python version and the packages that it was saved with"
            raise InputError(f"cannot load {path}: {error}; {remedy}") from None
        return cls.of(function)

    def settings(self) -> dict[str, Any]:
        return {"function": self.name, "files": dict(self.digests)}

    def saved(self, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
        return {"evaluator": stem + PICKLE_SUFFIX}, {stem + PICKLE_SUFFIX: self.packed}

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] = pickle.loads(self.packed)
        return function


@dataclass(frozen=True, eq=False)
class Live(Code):
    """A function object itself, which may change. A run takes a snapshot of it, or refuses it."""

    original: Callable[..., Any]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Live":
        return cls("", name_of_function(function), function)

    @property
    def function(self) -> Callable[..., Any]:
        return self.original

    def snapshot(self) -> Snapshot:
        return Snapshot("", self.name, pack(self.original), digests_of(self.original))

    def settings(self) -> dict[str, Any]:
        return self.snapshot().settings()

    def saved(self, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
        return self.snapshot().saved(stem)

    def load(self) -> Callable[..., Any]:
        return self.original


@lru_cache(_MOST_LOADED)
def _loaded(code: Code) -> Callable[..., Any]:
    try:
        function = code.load()
    except (Exception, SystemExit) as error:
        raise code.blamed(error) from None
    if not callable(function):
        raise InputError(f"{code.label} is not a function, but {type(function).__name__}")
    return getattr(function, "py_func", function)  # the user may have jitted it already


@contextmanager
def without_disk_cache() -> Iterator[None]:
    """Let a user's `@njit(cache=True)` pass: numba would look for a file that workers lack."""
    from numba.core.dispatcher import Dispatcher

    dispatcher: Any = Dispatcher
    enable_caching, dispatcher.enable_caching = dispatcher.enable_caching, lambda _: None
    try:
        yield
    finally:
        dispatcher.enable_caching = enable_caching


def _keep_lines(file: str, text: str) -> None:
    """For whoever looks for the source, if the file is missing here or has been edited."""
    linecache.cache.pop(file, None)
    if "".join(linecache.getlines(file)).split() != text.split():
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)


def _names_in(tree: ast.Module) -> Iterator[str]:
    """All that the module may give a value to."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name
