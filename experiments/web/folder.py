"""The folder that is served. It may have come from anyone, so no path in it is taken on trust."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from experiments.store.manifest import MANIFEST
from tetrisai.errors import InputError
from tetrisai.inputs import describe

_DEEPEST = 4  # folders under the root, in which runs are looked for


class RunFolder(NamedTuple):
    """A run that is safe to read: it has only plain files, and no link leads out of it."""

    name: str  # its path from the root
    path: Path
    changed: int  # when any of its files last did, in nanoseconds


@dataclass(frozen=True)
class Folder:
    root: Path  # resolved

    def names(self) -> Iterator[str]:
        """Of its runs, and of the links to outside folders, for which `run` has a message."""
        for place, folders, files in os.walk(self.root):
            path = Path(place).relative_to(self.root)
            if MANIFEST in files:
                yield path.as_posix()
            if MANIFEST in files or len(path.parts) == _DEEPEST:
                folders.clear()
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in [name for name in folders if not is_within(Path(place, name), self.root)]:
                folders.remove(name)
                yield (path / name).as_posix()

    def run(self, name: str) -> RunFolder:
        path = Path(os.path.normpath(self.root / name))
        if "\0" in name or not path.is_relative_to(self.root):
            raise InputError(f"there is no run {describe(name)} in {self.root}")
        if not is_within(path, self.root):
            raise InputError(f"{name} is a link that leads out of {self.root}; serve it by itself")
        if not os.path.lexists(path / MANIFEST):
            raise InputError(f"there is no run {describe(name)} in {self.root}")
        path = path.resolve()
        return RunFolder(name, path, max(_checked_times(path, path), default=0))


def is_within(path: Path, folder: Path) -> bool:
    """Whether a path stays in a resolved folder, after every link has been followed."""
    return Path(os.path.realpath(path)).is_relative_to(folder)


def _checked_times(place: Path, run: Path) -> Iterator[int]:
    for entry in list(os.scandir(place)):
        with suppress(FileNotFoundError):  # a live run replaces and merges its files
            # A junction, on Windows, is a folder that does not call itself a link.
            if (entry.is_symlink() or entry.is_dir()) and not is_within(Path(entry), run):
                raise InputError(f"{entry.path} is a link that leads out of its run")
            if entry.is_dir(follow_symlinks=False):
                yield from _checked_times(Path(entry), run)
            elif not (entry.is_file() or entry.is_symlink()):  # reading a pipe would never end
                raise InputError(f"{entry.path} is not a plain file")
            elif not entry.name.startswith("."):  # even a reader touches the lock
                yield entry.stat(follow_symlinks=False).st_mtime_ns
