"""A config's data before it is checked, with the place that each key came from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from itertools import count
from pathlib import Path
from typing import Any

from experiments.config import ready
from experiments.core.problem import FROM_PYTHON
from experiments.core.sections import as_mapping
from tetrisai.errors import InputError, KeyPath, letters_of, spelling_of
from tetrisai.inputs import Document, describe, parse_yaml, read_yaml
from tetrisai.inputs.documents import located
from tetrisai.inputs.tree import MOST_LEVELS
from tetrisai.usercode.survey import name_of_function

Config = str | os.PathLike[str] | Mapping[str, Any]
Overrides = Iterable[str] | Mapping[str, Any]


class RawConfig:
    """A file, a ready config or a mapping, changed by overrides."""

    def __init__(self, config: Config, overrides: Overrides = ()) -> None:
        self._document: Document | None = None
        self.path: Path | None = None
        self.copied: Mapping[str, Any] = {}  # see `Starts`
        self._overridden: list[tuple[KeyPath, str]] = []
        if isinstance(config, Mapping):
            self.name, self.folder, data = "experiment", Path.cwd(), config
        else:
            self.path = path = ready.find(config)
            self._document = read_yaml(path)
            self.name, self.folder, data = path.stem, path.parent, self._document.data
            if data is None:
                raise InputError(f"{path} is empty")
        with self.blame():
            self.data = as_mapping(data)
        for dotted, value, place in _read_overrides(overrides):
            # A path typed on the command line starts from the working directory, as in a shell.
            self.data, key = _override(self.data, dotted.split("."), anchored(value, Path.cwd()))
            self._overridden.append((key, place))

    def changed(self, changes: Mapping[KeyPath, Any]) -> "RawConfig":
        """A copy with other values under some keys."""
        changed = copy(self)
        for key, value in changes.items():
            changed.data, _ = _override(changed.data, list(map(str, key)), value)
        return changed

    def objects(self) -> dict[str, object]:
        """As overrides, the values that no file could hold: functions, players and paths."""
        values = {".".join(map(str, key)): value for key, value in leaves(self.data).items()}
        return {
            key: value
            for key, value in values.items()
            for each in (value if isinstance(value, list | tuple) else [value])
            if _is_object(each) or (isinstance(each, Path) and key.endswith("instances"))
        }

    @contextmanager
    def blame(self) -> Iterator[None]:
        """Put the file and line, or the override, before the message of an `InputError`."""
        try:
            yield
        except InputError as error:
            raise located(error, self._locate(error.key)) from None

    def _locate(self, key: KeyPath) -> str:
        for overridden, place in reversed(self._overridden):
            if _spelt(key[: len(overridden)]) == _spelt(overridden):
                return place
        return self._document.locate(key) if self._document else ""


def _read_overrides(overrides: Overrides) -> Iterator[tuple[str, object, str]]:
    """The dotted key, the value and a name for messages, of each override."""
    if isinstance(overrides, Mapping):
        yield from ((str(dotted), value, "override") for dotted, value in overrides.items())
        return
    for override in [overrides] if isinstance(overrides, str) else overrides:
        dotted, equals, text = override.partition("=")
        parts = dotted.strip().split(".")
        if not equals or not all(parts) or len(parts) > MOST_LEVELS:
            example = "such as measure.pieces=1e6"
            raise InputError(f"--set takes KEY.PATH=VALUE, {example}, not {describe(override)}")
        yield dotted.strip(), parse_yaml(text, f"--set {dotted}").data, "--set"


def anchored(data: Any, folder: Path) -> Any:
    """`data`, with the full path in place of each value that names files in `folder`."""
    if isinstance(data, Mapping):
        return {key: anchored(value, folder) for key, value in data.items()}
    if isinstance(data, list):
        return [anchored(value, folder) for value in data]
    is_path = ready.named_file(data, folder) or ready.matched_files(data, folder)
    return str(folder.absolute() / data) if is_path else data


def _override(
    data: Mapping[str, Any], parts: list[str], value: object
) -> tuple[dict[str, Any], KeyPath]:
    """A changed copy of `data`, and the first key on the path that the config did not give.

    A copy, since YAML's aliases share their data. An empty value removes the key.
    """
    present = {letters_of(key): key for key in data}
    # A name may have dots of its own, as tengstrand-1.4.1 does, so the longest known one wins.
    for length in range(len(parts), 0, -1):
        name = ".".join(parts[:length])
        if (key := name if name in data else present.get(letters_of(name))) is not None:
            break
    key, rest, changed = key or name, parts[length:], dict(data)
    if not rest:
        changed[key] = value
        return {k: v for k, v in changed.items() if k != key or v is not None}, (key,)
    given = isinstance(data.get(key), Mapping)
    changed[key], below = _override(as_mapping(data[key]) if given else {}, rest, value)
    return changed, (key, *below) if given else (key,)


def _spelt(key: KeyPath) -> list[str]:
    return [letters_of(str(part)) for part in key]


def leaves(data: Any, key: KeyPath = ()) -> dict[KeyPath, Any]:
    """The values of nested mappings, by their keys."""
    if not isinstance(data, Mapping):
        return {key: data}
    return {k: leaf for name in data for k, leaf in leaves(data[name], (*key, name)).items()}


def _is_object(value: object) -> bool:
    return callable(value) or hasattr(value, "evaluator")


def with_names(config: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, object]]:
    """The config with a name for each evaluator that is a Python object, and those by name."""
    objects: dict[str, object] = {}

    def plain(data: Any, is_evaluator: bool = False) -> Any:
        if isinstance(data, Mapping):
            return {
                key: plain(value, is_evaluator or spelling_of(str(key)) == "evaluator")
                for key, value in data.items()
            }
        if is_evaluator and isinstance(data, list | tuple):  # the choices of a search
            return [plain(each, is_evaluator) for each in data]
        if is_evaluator and _is_object(data):
            return name(data)
        return data

    def name(given: Any) -> str:
        stem = FROM_PYTHON + (name_of_function(given) if callable(given) else given.evaluator.name)
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(each for each in names if objects.setdefault(each, given) is given)

    return plain(config), objects
