"""Players by name and in files. A preset is a player file like any `best.yaml`."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.errors import InputError, match_name, spelling_of
from tetrisai.evaluators import KINDS, PRESET_FOLDER, PRESETS
from tetrisai.evaluators.custom import Custom, Source
from tetrisai.inputs import as_path, describe, function_reference, read_yaml
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

Reference = str | os.PathLike[str] | Callable[..., float]

MOST_ARRAY_BYTES = 256 << 20

_CHANGES = ("rules", "sliding", "turning", "known_pieces", "depth", "weights", "before_clearing")
_OWNERS = {"edition": "tengstrand", "board": "tables", "arrays": "tables"}
_KEYS = ("evaluator", *_CHANGES, *_OWNERS, "about")
_DROP = RuleSet("drop")


def load_strategy(reference: Reference, folder: Path = Path()) -> Strategy:
    """A preset, a player's YAML file, `file.py:function` or a function. Paths start at `folder`."""
    if callable(reference):
        name = getattr(reference, "__name__", "function")
        return Strategy(Custom(name, function=reference), _DROP)
    if not isinstance(reference, str | os.PathLike):
        reason = f"an evaluator is a preset, a file or a function, not {describe(reference)}"
        raise InputError(reason)
    text = os.fspath(reference).strip()
    if text.lower().endswith((".yaml", ".yml")):
        return _read(as_path(text, folder), text)
    return _named(text, folder)


def player_files(strategy: Strategy, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    """What `<stem>.yaml` holds for this player, and the files that go beside it."""
    data, beside = strategy.settings(), {}
    if isinstance(strategy.evaluator, Custom):
        beside[f"{stem}.py"] = data.pop("source").encode()
        data["evaluator"] = f"{stem}.py:{data.pop('function')}"
        del data["file"], data["order"]
    if arrays := strategy.evaluator.arrays():
        data["arrays"] = f"{stem}.npz"
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        beside[data["arrays"]] = buffer.getvalue()
    return data, beside


def _named(text: str, folder: Path) -> Strategy:
    if found := function_reference(text):
        source = Source.read(as_path(found.file, folder), found.name or "evaluate")
        return Strategy(Custom(text, function=source), _DROP)
    if "/" in text or "\\" in text:
        raise InputError(f"{text!r} is no player's file: name a best.yaml, or 'file.py:function'")
    return _preset(match_name(text, PRESETS, "evaluator"))


@cache
def _preset(name: str) -> Strategy:
    return _read(PRESET_FOLDER / f"{name}.yaml", name)


def _read(path: Path, name: str) -> Strategy:
    document = read_yaml(path)
    with document.blame():
        if not isinstance(document.data, Mapping) or "problem" in document.data:
            raise InputError("this is no player's file, such as the best.yaml of a run")
        entries = _entries(document.data)
        if not isinstance(entries.get("evaluator"), str):
            raise InputError("a player's file needs the name of its 'evaluator'", ("evaluator",))
        kind = spelling_of(entries["evaluator"])
        for key in entries.keys() & _OWNERS.keys():
            if kind != _OWNERS[key]:
                raise InputError(f"'{key}' belongs only with 'evaluator: {_OWNERS[key]}'", (key,))
        if kind in KINDS.keys() - {Custom.kind}:
            arrays = (
                _read_arrays(as_path(str(entries["arrays"]), path.parent))
                if "arrays" in entries
                else {}
            )
            strategy = Strategy(KINDS[kind].from_settings(name, entries, arrays), _DROP)
        else:
            strategy = _named(entries["evaluator"], path.parent)
        strategy = strategy.changed(**{key: entries.get(key) for key in _CHANGES})
    return replace(strategy, evaluator=replace(strategy.evaluator, name=name))


def _entries(data: Mapping[str, Any]) -> dict[str, Any]:
    """By their proper names. A key without a value is left out."""
    entries = {}
    for given, value in data.items():
        if (key := match_name(given, _KEYS, "key", (given,))) in entries:
            raise InputError(f"the key '{key}' is repeated", (given,))
        entries[key] = value
    return {key: value for key, value in entries.items() if value}


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MOST_ARRAY_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_ARRAY_BYTES >> 20} MiB")
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asarray(array) for name, array in arrays.items()}
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}", ("arrays",)) from None
