"""A user's files as they were at one moment, which can be taken to a machine that lacks them."""

import atexit
import hashlib
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self, TypeVar

from tetrisai.errors import InputError
from tetrisai.inputs import as_path
from tetrisai.usercode.sources import data_named_in, imported_by

MOST_FILES = 10_000
MOST_BYTES = 2**30  # in all: every worker holds them in memory
PRIVATE = 0o600

_COPY = "tetrisai-files-"

Result = TypeVar("Result")


class Content(bytes):
    """A file's bytes, with the most rights that a copy of it may give."""

    mode: int

    def __new__(cls, data: bytes, mode: int = PRIVATE) -> Self:
        content = super().__new__(cls, data)
        content.mode = mode
        return content

    @classmethod
    def read(cls, path: Path) -> Self:
        """A copy may get another group, so it is the owner's alone unless anyone can read this."""
        mode, folders = path.stat().st_mode, path.resolve().parents
        is_open = mode & stat.S_IROTH and all(up.stat().st_mode & stat.S_IXOTH for up in folders)
        return cls(path.read_bytes(), mode & (0o777 if is_open else 0o700) | PRIVATE)


class Files:
    """Files by their names, which are relative to `folder` unless given as absolute outside it.

    Imports find the Python files that lie under the `roots`, which are named in the same way.
    """

    def __init__(
        self, folder: Path, contents: Mapping[str, Content], roots: Iterable[str] = ()
    ) -> None:
        self.folder, self.contents, self.roots = folder, contents, tuple(dict.fromkeys(roots))
        self.copy: Path | None = None  # of the folder, once the original no longer serves
        self._paths = [str(folder / name) for name in contents]
        self._verified: object = ()  # the originals' stamps when they were last found intact

    @classmethod
    def read(cls, folder: Path, names: Iterable[str | Path], root: Path | None = None) -> Self:
        """The named files and folders, and what Python files import from `root` or beside them."""
        folder = folder.resolve()
        contents, size = dict[str, Content](), 0
        try:
            found = (each for name in names for each in _files_in(folder, name_of(name, folder)))
            unread = [(name, folder / (root or Path(name).parent)) for name in found]
            for name, home in unread:  # which grows
                if name in contents:
                    continue
                size += (path := folder / name).stat().st_size
                if size > MOST_BYTES or len(contents) == MOST_FILES:
                    limit = f"{MOST_FILES:,} files and {MOST_BYTES // 2**30} GiB"
                    raise InputError(f"with {name}, the files pass the limit of {limit} in all")
                contents[name] = Content.read(path)
                for module in imported_by(contents[name], path, home) if is_python(name) else ():
                    beside = Path(name).parent / os.path.relpath(module, path.parent)
                    unread.append((name_of(beside, folder), home))
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        return cls(folder, contents, [name_of(root, folder)] if root else [])

    def __or__(self, other: "Files") -> "Files":
        return Files(self.folder, {**self.contents, **other.contents}, self.roots + other.roots)

    def with_data(self) -> "Files":
        """These and the files that their code names, all within the folder so that a copy is whole.

        A file that is named from the working directory joins them under that name. One with a full
        path gets a new name, in the code too.
        """
        contents = dict(self.contents)
        for module in filter(is_python, self.contents):
            for text, file in data_named_in(contents[module], self.folder):
                [content] = Files.read(file.parent, [file.name]).contents.values()
                if Path(text).is_absolute():
                    name, code = f"{digest_of(content)}-{file.name}", bytes(contents[module])
                    for written in (text, text.replace("\\", "\\\\")):
                        code = code.replace(written.encode(), name.encode())
                    contents[module], text = Content(code, contents[module].mode), name
                contents[name_of(text, self.folder)] = content
        within = {name: data for name, data in contents.items() if not Path(name).is_absolute()}
        return Files(self.folder, within, self.roots if len(within) > 1 else ())

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: digest_of(content) for name, content in sorted(self.contents.items())}

    def modules(self) -> dict[str, Content]:
        """The Python files, by their paths from their roots."""
        found = {}
        for root, name in product(self.roots, filter(is_python, self.contents)):
            path, start = (Path(os.path.normpath(self.folder / each)) for each in (name, root))
            if path.is_relative_to(start):
                found[path.relative_to(start).as_posix()] = self.contents[name]
        return found

    def place(self) -> Path:
        """The folder to work in: the original while it has these very files, and else a copy."""
        if self.copy is None and (stamps := self._stamps()) != self._verified:
            if self._is_intact():
                self._verified = stamps
            else:
                self.copy = self._unpack()
        return self.copy or self.folder

    def path(self, name: str) -> Path:
        """Where the file of that name is to be found now."""
        place, original = self.place(), self.folder / name
        return Path(os.path.normpath(place / os.path.relpath(original, self.folder)))

    def undisturbed(self, work: Callable[[], Result]) -> Result:
        """Work that an edit may have reached is done again, in a copy."""
        place = self.place()
        try:
            result = work()
        except Exception:
            if self.place() == place:
                raise
            return work()
        return result if self.place() == place else work()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.folder, self.contents, self.roots)  # and not what was found

    def _stamps(self) -> list[tuple[int, int]] | None:
        with suppress(OSError):
            return [(found.st_mtime_ns, found.st_size) for found in map(os.stat, self._paths)]
        return None

    def _is_intact(self) -> bool:
        with suppress(OSError):
            same = ((self.folder / n).read_bytes() == self.contents[n] for n in self.contents)
            return self.folder.is_dir() and all(same)
        return False

    def _unpack(self) -> Path:
        """The copy repeats the whole path of the folder, so that names with `..` stay within it.

        All else that lies in the same folders is linked, since the code may read that too.
        """
        root = Path(tempfile.mkdtemp(prefix=_COPY))  # which only its owner can enter
        atexit.register(shutil.rmtree, root, ignore_errors=True)

        def copy_of(original: Path) -> Path:
            return root.joinpath(*original.parts[1:])

        files = {Path(os.path.normpath(self.folder / n)): data for n, data in self.contents.items()}
        folders = {self.folder, *(up for path in (self.folder, *files) for up in path.parents)}
        for folder in folders:
            copy_of(folder).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            copy_of(path).write_bytes(content)
            copy_of(path).chmod(content.mode)
        for folder in folders:
            with suppress(OSError):  # this machine may lack it
                for entry in {*folder.iterdir()} - {*files, *folders, root, folder / "__pycache__"}:
                    with suppress(OSError):
                        _link(entry, copy_of(entry))
        return copy_of(self.folder)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def is_python(name: str) -> bool:
    return name.endswith(".py")


def original_of(path: str) -> str:
    """For messages, which should be the same whether or not a worker has a copy."""
    return re.sub(rf".*{_COPY}\w+", "", path)


def name_of(given: str | Path, folder: Path) -> str:
    """The name that `Files` has for a path, however that is written."""
    path = Path(os.path.normpath(as_path(given)))
    for base in (folder.absolute(), folder.resolve()):
        if path.is_relative_to(base):
            return path.relative_to(base).as_posix()
    return path.as_posix()


def _files_in(folder: Path, name: str, above: tuple[Path, ...] = ()) -> Iterator[str]:
    """Links are followed, unless they lead back to a folder `above`."""
    if not (path := folder / name).is_dir():
        yield name
    elif (real := path.resolve()) not in above:
        for entry in sorted(path.iterdir()):
            is_hidden = entry.name.startswith((".", "__pycache__"))
            if not is_hidden and (entry.is_file() or entry.is_dir()):
                yield from _files_in(folder, Path(name, entry.name).as_posix(), (*above, real))


def _link(original: Path, link: Path) -> None:
    if sys.platform != "win32":
        link.symlink_to(original)
    elif original.is_dir():  # on Windows a symbolic link takes an administrator
        import _winapi

        _winapi.CreateJunction(str(original), str(link))
    else:
        link.hardlink_to(original)
