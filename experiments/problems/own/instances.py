"""Reads a config's `instances`: files, patterns, and any other values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from glob import escape, glob
from pathlib import Path
from typing import Any

from experiments.core import instances
from tetrisai.errors import InputError, shorten, under
from tetrisai.inputs import as_path
from tetrisai.usercode.files import MOST_FILES, Files, name_of

MOST_INSTANCES = MOST_FILES

_OF_FILES = re.compile(r"/\*|\*\w*\.[a-zA-Z]")  # as *.cnf is, and 2*3 is not


@dataclass(frozen=True)
class Instance:
    """Each has `files` of its own, so that a call checks and unpacks no others."""

    value: Any
    files: Files | None = None

    @property
    def plain(self) -> Any:
        """As JSON data, which is the same from any folder."""
        return name_of(self.value, self.files.folder) if self.files else self.value

    @property
    def name(self) -> str:
        return instances.name_of(self.plain)

    def given(self, place: Path) -> Any:
        """To code that runs in that folder: as it was written, unless that leads elsewhere."""
        if not self.files or (self.files.place() == place and str(self.value)[0] != "~"):
            return self.value
        return type(self.value)(self.files.path(self.name))


def read_instances(
    given: Mapping[str, Sequence[Any]], folder: Path
) -> tuple[dict[str, list[Instance]], dict[str, str]]:
    """The lists by their keys in the config, and the hashes of all their files."""
    folder, values = folder.resolve(), dict[str, list[Any]]()
    for key, entries in given.items():
        with under(key):
            values[key] = [*_expanded(entries, folder)]
            if len(values[key]) > MOST_INSTANCES:
                raise InputError(f"the limit is {MOST_INSTANCES:,}, not {len(values[key]):,}")
    paths = [value for each in values.values() for value in each if _exists(value, folder)]
    with under("instances"):
        files = Files.read(folder, paths)
    names = {path: name_of(path, folder) for path in paths}
    owned = {name: dict[str, Any]() for name in names.values()}
    for name, content in files.contents.items():
        for owner in owned.keys() & {name, *map(Path.as_posix, Path(name).parents)}:
            owned[owner][name] = content

    def instance(value: Any) -> Instance:
        is_file = isinstance(value, str | Path) and value in names
        return Instance(value, Files(folder, owned[names[value]]) if is_file else None)

    found: dict[str, list[Instance]] = {}
    for key, listed in values.items():
        named: dict[str, Instance] = {}
        for each in map(instance, listed):
            if named.setdefault(each.name, each).plain != each.plain:
                raise InputError(f"two instances are both written {shorten(each.name)}", (key,))
        found[key] = list(named.values())
    _check_unseen(found.get("instances", []), found.get("test_instances", []))
    return found, files.digests


def _expanded(entries: Sequence[Any], folder: Path) -> Iterator[Any]:
    """A folder that stands alone is what it holds."""
    for entry in entries:
        exists = _exists(entry, folder)
        if not (exists or _is_path(entry, folder)):
            yield entry
            continue
        path = as_path(entry)
        if not exists:
            found = glob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207
        elif len(entries) == 1 and (folder / path).is_dir():
            found = glob(f"{escape(str(path))}/*", root_dir=folder)  # noqa: PTH207
        else:
            found = [str(entry)]
        if not found:
            raise InputError(f"no file in {folder} matches {shorten(str(entry))}")
        yield from map(Path if isinstance(entry, Path) else str, sorted(found))


def _is_path(value: object, folder: Path) -> bool:
    """Whether it must be meant for files, since it is a pattern or lies in a folder that exists."""
    if not isinstance(value, str):
        return isinstance(value, Path)
    return bool(_OF_FILES.search(value)) or _exists(value.rpartition("/")[0], folder)


def _exists(value: object, folder: Path) -> bool:
    if isinstance(value, str | Path) and str(value).strip("./\\~ "):
        with suppress(OSError, ValueError, RuntimeError):  # a text that no file could be named
            return as_path(value, folder).exists()
    return False


def _check_unseen(searched: Sequence[Instance], tests: Sequence[Instance]) -> None:
    """A copy under another name is no new instance either."""

    def essence(instance: Instance) -> object:
        if instance.files and any(instance.files.contents.values()):
            return tuple(instance.files.digests.values())
        return instance.name

    known = {essence(each): each.name for each in searched}
    for each in tests:
        if (twin := known.get(essence(each))) is not None:
            raise InputError(
                f"{shorten(each.name)} is not unseen: the search has it, as {shorten(twin)}",
                ("test_instances",),
            )
