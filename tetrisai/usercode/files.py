"""A user's files as they were at one moment, which can be taken to a machine that lacks them."""

import ast
import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from tetrisai.errors import InputError
from tetrisai.inputs import as_path

MOST_FILES = 10_000
MOST_BYTES = 2**30  # in all: every worker holds them in memory
OUR_PACKAGES = ("tetrisai", "experiments")


class Files:
    """Files by their names, which are relative to `folder` unless given as absolute outside it."""

    def __init__(
        self, folder: Path, contents: Mapping[str, bytes], executables: frozenset[str] = frozenset()
    ) -> None:
        self.folder, self.contents, self.executables = folder, contents, executables
        self._copy: Path | None = None
        self._verified: object = ()  # the originals' stamps when they were last found intact

    @classmethod
    def read(cls, folder: Path, names: Iterable[str]) -> Self:
        """The named files and folders, and the neighbours that Python files import."""
        folder = folder.resolve()
        contents: dict[str, bytes] = {}
        unread = [(name, (folder / name).parent) for name in _files_in(folder, names)]
        size = 0
        for name, home in unread:  # which grows
            if name in contents:
                continue
            try:
                size += (folder / name).stat().st_size
                if size > MOST_BYTES or len(contents) == MOST_FILES:
                    limit = f"{MOST_FILES:,} files and {MOST_BYTES // 2**30} GiB"
                    raise InputError(f"with {name}, the files pass the limit of {limit} in all")
                contents[name] = (folder / name).read_bytes()
            except OSError as error:
                raise InputError(f"cannot read {folder / name}: {error.strerror}") from None
            if name.endswith(".py"):
                for module in _imported(contents[name], folder / name, home):
                    beside = Path(name).parent / os.path.relpath(module, (folder / name).parent)
                    unread.append((name_of(beside, folder), home))
        executables = frozenset(name for name in contents if os.access(folder / name, os.X_OK))
        return cls(folder, contents, executables)

    def __or__(self, other: "Files") -> "Files":
        contents = {**self.contents, **other.contents}
        return Files(self.folder, contents, self.executables | other.executables)

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: digest_of(content) for name, content in sorted(self.contents.items())}

    def place(self) -> Path:
        """The folder to work in: the original while it has these very files, and else a copy."""
        if self._copy is None and (stamps := self._stamps()) != self._verified:
            if self._is_intact():
                self._verified = stamps
            else:
                self._copy = self._unpack()
        return self._copy or self.folder

    def path(self, name: str) -> Path:
        """Where the file of that name is to be found now."""
        place, original = self.place(), self.folder / name
        return Path(os.path.normpath(place / os.path.relpath(original, self.folder)))

    def load(self, name: str) -> ModuleType:
        """Run a Python file as a new module. The modules that it imports from here are new too."""
        path = self.path(name)
        for known, module in list(sys.modules.items()):
            if getattr(module, "__dict__", {}).get("__file__") in _loaded:
                del sys.modules[known]
        _loaded.update(str(self.path(each)) for each in self.contents if each.endswith(".py"))
        sys.path[:] = [
            str(path.parent),
            *(entry for entry in sys.path if entry != str(path.parent)),
        ]
        invalidate_caches()
        # Named alike in every process, so that what it defines can be pickled by name.
        module = ModuleType(f"own_{digest_of(repr((name, self.digests)).encode())}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        # Cached bytecode is trusted after an edit within the same second.
        caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            exec(compile(self.contents[name], path, "exec"), vars(module))
        finally:
            sys.dont_write_bytecode = caching
        return module

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.folder, self.contents, self.executables)  # and not what was found

    def _stamps(self) -> list[tuple[int, int]] | None:
        try:
            found = [(self.folder / name).stat() for name in self.contents]
        except OSError:
            return None
        return [(status.st_mtime_ns, status.st_size) for status in found]

    def _is_intact(self) -> bool:
        with suppress(OSError):
            same = ((self.folder / n).read_bytes() == self.contents[n] for n in self.contents)
            return self.folder.is_dir() and all(same)
        return False

    def _unpack(self) -> Path:
        """The copy repeats the whole path of the folder, so that names with `..` stay within it."""
        root = Path(tempfile.mkdtemp(prefix="tetrisai-files-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
        folder = root.joinpath(*self.folder.parts[1:])
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.contents.items():
            path = root.joinpath(*Path(os.path.normpath(self.folder / name)).parts[1:])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700 if name in self.executables else 0o600)
        return folder


_loaded: set[str] = set()  # the Python files that `Files.load` has offered for import


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def name_of(given: str | Path, folder: Path) -> str:
    """The name that `Files` has for a path, however that is written."""
    path = Path(os.path.normpath(as_path(given)))
    for base in (folder.absolute(), folder.resolve()):
        if path.is_relative_to(base):
            return path.relative_to(base).as_posix()
    return path.as_posix()


def _files_in(folder: Path, names: Iterable[str]) -> Iterator[str]:
    for name in (name_of(given, folder) for given in names):
        if not (folder / name).is_dir():
            yield name
            continue
        for path in sorted((folder / name).rglob("*")):
            inner = path.relative_to(folder / name)
            if path.is_file() and not any(p.startswith((".", "__pycache__")) for p in inner.parts):
                yield (name / inner).as_posix()


def _imported(source: bytes, path: Path, home: Path) -> Iterator[Path]:
    """The files under `home`, the folder of the main file, that the file at `path` imports."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return  # running it will say so, and it may be meant for another Python
    for node in nodes:
        if isinstance(node, ast.Import):
            start, names = home, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = path.joinpath(*[".."] * node.level) if node.level else home
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            if name.partition(".")[0] in OUR_PACKAGES:
                continue
            module = Path(os.path.normpath(start))
            for part in filter(None, name.split(".")):
                module /= part
                yield from filter(Path.is_file, (module / "__init__.py", module.with_suffix(".py")))
