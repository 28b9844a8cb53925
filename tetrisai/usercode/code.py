"""A user's code as it was at one moment: in a file, or handed to us as an object.

Each reading is an object of its own, so nothing that an earlier one loaded is ever played for it.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, chdir, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from posixpath import normpath
from typing import Any
from uuid import UUID, uuid4

from tetrisai.errors import InputError, match_name
from tetrisai.inputs import read_text
from tetrisai.usercode.errors import blamed
from tetrisai.usercode.files import Content, Files, is_python
from tetrisai.usercode.loading import Loaded, without_disk_cache
from tetrisai.usercode.pickles import pack, unpack, without_secrets
from tetrisai.usercode.sources import function_named, parsed
from tetrisai.usercode.survey import Survey, name_of_function

PICKLE_SUFFIX = ".cloudpickle"

Home = Callable[[], AbstractContextManager[None]]

_NO_FILES = Files(Path(), {})
_THIS_PROCESS = uuid4()


@dataclass(frozen=True)
class Code:
    """Making one runs none of it. `load` does, and so does the first use of `function`."""

    name: str = field(compare=False)
    files: Files = field(default=_NO_FILES, compare=False)  # all that it needs
    file: str = field(default="", compare=False)  # the one of them that defines it, if one does
    text: str = field(default="", compare=False)  # of that file, by which an evaluator is known
    packed: bytes = field(default=b"", compare=False)  # or else a copy, with all that it refers to
    hashes: Mapping[str, str] = field(default_factory=dict, compare=False)  # of that, by name
    giver: UUID | None = field(default=None, compare=False)  # the process that has the original
    # Or else a function object itself, which may change. A run takes a copy of it, or refuses it.
    live: Callable[..., Any] | None = field(default=None, compare=False)
    # Its copies in other processes are equal to it, so each process loads it once.
    _reading: UUID = field(default_factory=uuid4)

    @staticmethod
    def in_file(file: str, name: str, listed: Files) -> "Code":
        """The `listed` files become part of it, and `file` is named as they are."""
        files = listed | Files.read(listed.folder, [file], root=Path(file).parent)
        parsed(files.contents[file], file)
        return Code(name, files, file)

    @staticmethod
    def of(
        function: Callable[..., Any], files: Files | None = None, beside: Path | None = None
    ) -> "Code":
        """Modules that it imports only when it is called are sought `beside` it, and as usual."""
        survey = Survey(function, beside)
        for root, modules in survey.imported.items():
            files = files or Files(root, {})
            files |= Files.read(files.folder, modules, root)
        code = Code(name_of_function(function), files or _NO_FILES, hashes=survey.digests)
        return replace(code, packed=pack(function), giver=None if beside else _THIS_PROCESS)

    @property
    def label(self) -> str:
        return f"{self.file}:{self.name}" if self.file else self.name

    @property
    def digests(self) -> dict[str, str]:
        """They differ whenever the code does, or anything that it uses."""
        return {**self.hashes, **self.files.digests}

    def load(self) -> tuple[Any, Loaded]:
        """What it names. In the program that gave it, a function imports as that program does."""
        loaded = Loaded(
            _NO_FILES if self.giver == _THIS_PROCESS else self.files, self.file, self.packed
        )
        if not self.file:
            return loaded.value, loaded
        found = {key: each for key, each in vars(loaded.value).items() if callable(each)}
        is_exact, kind = self.name in found, f"function of {self.file}"
        name = self.name if is_exact else match_name(self.name, found, kind)
        return found[name], loaded

    # The rest is for evaluators, which may play in the caller's process and are saved with players.

    @property
    def function(self) -> Callable[..., Any]:
        return _loaded(self)[0] if self.live is None else self.live

    @property
    def at_home(self) -> Home:
        """Within `at_home()`, the function finds its modules, and its data by relative paths."""
        return _loaded(self)[1] if self.live is None else nullcontext

    def settings(self) -> dict[str, Any]:
        """Plain data that tells it from any other."""
        if self.live is not None:
            return Code.of(self.live).settings()
        others = {name: digest for name, digest in self.digests.items() if name != self.file}
        own = {"file": self.file, "function": self.name, "source": self.text}
        return (own if self.file else {"function": self.name}) | (
            {"files": others} if others else {}
        )

    def saved(self, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The keys of a player's file that name this code, and the files to put beside it."""
        main, name = (self.file, f":{self.name}") if self.file else (f"function{PICKLE_SUFFIX}", "")
        contents = (
            self.files.contents if self.file else self.files.modules() | {main: _shareable(self)}
        )
        if len(contents) == 1:
            alone = stem + (".py" if self.file else PICKLE_SUFFIX)
            content = (
                Content(self.text.encode(), contents[main].mode) if self.file else contents[main]
            )
            return {"evaluator": alone + name}, {alone: content}
        # As many folders deep as a name climbs with `..`, so that all stay within the new one.
        folder = "/".join([f"{stem}.files", *["in"] * max(each.count("../") for each in contents)])
        keys: dict[str, Any] = {"evaluator": f"{folder}/{main}{name}"}
        if self.file:
            keys["files"] = [f"{folder}/{each}" for each in contents if each != main]
        return keys, {normpath(f"{folder}/{each}"): data for each, data in contents.items()}


def evaluator_of(function: Callable[..., Any], beside: Path | None = None) -> Code:
    function = getattr(function, "py_func", function)  # the user may have jitted it already
    try:
        return Code.of(function, beside=beside)
    except InputError:  # it cannot be copied, so it plays in this process, but in no run
        return Code(name_of_function(function), live=function)


def evaluator_in(path: Path, name: str, listed: Iterable[str] = ()) -> Code:
    """That of a Python file, or of a pickle, which can run any code too. `listed` lie beside it."""
    if path.suffix == PICKLE_SUFFIX:
        try:
            function, _ = unpack(path.read_bytes())
        except Exception as error:
            remedy = "it needs the Python version and the packages that it was saved with"
            raise InputError(f"cannot load {path}: {error}; {remedy}") from None
        return evaluator_of(function, path.parent)
    name = function_named(name, text := read_text(path), path)
    files = Files.read(path.parent, [path.name], Path()) | Files.read(path.parent, listed)
    content, files = files.contents[path.name], files.with_data()
    try:
        parsed(content, path)
    except InputError:  # it is in an encoding that Python does not read
        files |= Files(files.folder, {path.name: Content(text.encode(), content.mode)})
    return Code(name, files, path.name, text)


@lru_cache(maxsize=16)
def _shareable(code: Code) -> Content:
    """It is its owner's alone, since what a program holds may have come from any file."""
    try:
        function, _ = unpack(code.packed)
    except Exception:  # then it fails as a candidate, with the cause, and the run goes on
        return Content(b"")
    return Content(without_secrets(function))


@lru_cache(maxsize=16)
def _loaded(code: Code) -> tuple[Callable[..., Any], Home]:
    has_data = not all(map(is_python, code.files.contents))

    def in_its_folder() -> AbstractContextManager[None]:
        return chdir(code.files.place()) if has_data else nullcontext()

    def at_home() -> AbstractContextManager[None]:
        loaded.enter()
        return in_its_folder()

    try:
        with in_its_folder(), without_disk_cache():
            function, loaded = code.load()
    except (Exception, SystemExit) as error:
        raise blamed(error, code.label) from None
    return getattr(function, "py_func", function), at_home
