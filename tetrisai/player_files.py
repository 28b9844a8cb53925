"""Players by name and in files. A preset is a player file like any `best.yaml`."""

import io
import logging
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tetrisai.errors import InputError, letters_of, match_keys, match_name, spelling_of, under
from tetrisai.evaluators import KINDS, PRESET_FOLDER, PRESETS
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import FEATURES, Linear, feature_names
from tetrisai.inputs import (
    Document,
    as_boolean,
    as_path,
    describe,
    function_reference,
    printable,
    read_text,
    read_yaml,
)
from tetrisai.inputs.tables import csv_rows, json_rows
from tetrisai.rules import RuleSet
from tetrisai.runs import board_of, find_player
from tetrisai.strategy import SETTINGS, Strategy
from tetrisai.usercode.code import PICKLE_SUFFIX, evaluator_in, evaluator_of
from tetrisai.weight_files import weights_in

log = logging.getLogger(__name__)

Reference = str | os.PathLike[str] | Callable[..., Any]
Features = str | os.PathLike[str] | Iterable[str]

MOST_ARRAY_BYTES = 256 << 20

_CHANGES = (*SETTINGS, "weights")
_OWNERS = {"edition": "tengstrand", "board": "tables", "arrays": "tables"}
_KEYS = ("evaluator", *_CHANGES, *_OWNERS, "files", "features", "batch", "order", "about")
_NAMES = {*FEATURES, *SETTINGS}  # no heading of a table has one
_ANALYZER_KEYS = {"boardevaluatorid", "parametername"}
_DROP = RuleSet("drop")
_HOW_TO_WRITE = (
    "Bare numbers do not say what they weigh, so give each the name of its feature, in a JSON, "
    'YAML or CSV file such as {"aggregate_height": -0.5, "holes": -0.4}. Or name a preset, the '
    "best.yaml of a run, or 'file.py:function'"
)


def load_strategy(
    reference: Reference | Strategy, folder: Path = Path(), files: Sequence[str] = ()
) -> Strategy:
    """A preset, a player's file, a run's candidate, `file.py:function` or a function.

    Paths start at `folder`. `files` are those that the code in a Python file needs.
    """
    if isinstance(strategy := getattr(reference, "strategy", reference), Strategy):  # or a Player
        return strategy
    if callable(reference):
        code = evaluator_of(reference)
        return Strategy(Custom(code.name, code=code), _DROP)
    if not isinstance(reference, str | os.PathLike):
        reason = f"an evaluator is a preset, a file or a function, not {describe(reference)}"
        raise InputError(reason)
    text = os.fspath(reference).strip()
    if saved := find_player(text, folder):
        return _read(saved.path, text).changed(weights=saved.weights)
    if text.lower().endswith((".csv", ".tsv")):
        rows = csv_rows(read_text(path := as_path(text, folder)))
        return _from_weights(weights_in(rows, str(path), _NAMES), text)
    return _named(text, folder, files)


def load_features(given: object, folder: Path = Path()) -> Linear:
    """The evaluator whose terms are the features of a linear player, or those that are named."""
    with under("features"):
        if isinstance(given, str) and ("," in given or spelling_of(given) in FEATURES):
            given = given.split(",")
        if not isinstance(given, str | os.PathLike):
            return Linear.of_features(feature_names(given))
        player = load_strategy(given, folder).evaluator
        if not isinstance(player, Linear):
            raise InputError(f"'{player.name}' has no linear features, as 'dt10' and 'bcts' do")
        return Linear.of_features(player.weights, player.before_clearing)


def batched(strategy: Strategy, features: object, batch: object, folder: Path = Path()) -> Strategy:
    """The strategy, told whether its function takes the `features` of many moves in one call."""
    evaluator = strategy.evaluator
    terms = evaluator.batch if isinstance(evaluator, Custom) else None
    if not (terms if batch is None else as_boolean(batch, ("batch",))):
        if features is not None:
            reason = "`features` go with `batch`, for a function of an array of many moves"
            raise InputError(reason, ("features",))
        terms = None
    elif not isinstance(evaluator, Custom):
        raise InputError(f"only a function can take a batch, not '{evaluator.name}'", ("batch",))
    else:
        terms = terms if features is None else load_features(features, folder)
        if not (terms and terms.weights):
            reason = "a batch needs `features`: a linear preset, such as dt10, or a list of names"
            raise InputError(reason, ("batch",))
    if not isinstance(evaluator, Custom):
        return strategy
    return replace(strategy, evaluator=replace(evaluator, batch=terms))


def player_files(strategy: Strategy, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    """What `<stem>.yaml` holds for this player, and the files that go beside it."""
    data, beside = strategy.settings(), dict[str, bytes]()
    if isinstance(strategy.evaluator, Custom):
        code = strategy.evaluator.code
        keys, beside = code.saved(stem)
        data = {key: data[key] for key in data if key not in code.settings()} | keys
    if arrays := strategy.evaluator.arrays():
        data["arrays"] = f"{stem}.npz"
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        beside[data["arrays"]] = buffer.getvalue()
    return data, beside


def _named(text: str, folder: Path, files: Sequence[str]) -> Strategy:
    if found := function_reference(text):
        path = as_path(found.file, folder)
        beside = [os.path.relpath(as_path(file, folder), path.parent) for file in files]
        return Strategy(
            Custom(text, code=evaluator_in(path, found.name or "evaluate", beside)), _DROP
        )
    if files:
        raise InputError("only an evaluator in a Python file can need `files`")
    if text.endswith(PICKLE_SUFFIX):
        return Strategy(Custom(text, code=evaluator_in(as_path(text, folder), "")), _DROP)
    if "/" in text or "\\" in text or re.search(r"\.[A-Za-z]\w*$", text):
        raise InputError(f"{text!r} is no player's file. {_HOW_TO_WRITE}")
    return _preset(match_name(text, PRESETS, "evaluator"))


@cache
def _preset(name: str) -> Strategy:
    return _read(PRESET_FOLDER / f"{name}.yaml", name)


def _read(path: Path, name: str) -> Strategy:
    document = read_yaml(path)
    data = document.data
    keys = {letters_of(key): key for key in data} if isinstance(data, Mapping) else {}
    if "weights" in keys and not {"evaluator", "problem"} & keys.keys():
        data = {"evaluator": Linear.kind, **_settings_among(data, path)}
    elif not {"evaluator", "problem", *_ANALYZER_KEYS} & keys.keys():
        if rows := json_rows(data):
            return _from_weights(weights_in(rows, str(path), _NAMES), name)
        if keys:
            return _from_weights(document, name)
    with document.blame():
        if keys.keys() & _ANALYZER_KEYS:
            raise InputError(
                "this is a race of Tetris Analyzer. Here a race is a config for `tetrisai sweep`: "
                "{problem: {evaluator: tengstrand-1.2, board: 10x12, generator: lcg}, "
                "search: {parameters: {area_width_1: [4, 5, 6]}}}"
            )
        if not keys or "problem" in keys:
            raise InputError(f"this is no player's file. {_HOW_TO_WRITE}")
        entries = match_keys(data, _KEYS)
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
            strategy = _named(entries["evaluator"], path.parent, _names(entries, "files"))
        strategy = batched(strategy, entries.get("features"), entries.get("batch"), path.parent)
        if order := _names(entries, "order"):  # it outlasts a tool that sorts the keys
            strategy = strategy.changed(weights=_in_order(entries.get("weights"), order))
        strategy = strategy.changed(**{key: entries.get(key) for key in _CHANGES})
    tuned_on = board_of(entries["about"], path) if "about" in entries else None
    return replace(strategy.renamed(name), tuned_on=tuned_on, states_order=bool(order))


def _settings_among(data: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """Another program's file may also hold such things as a fitness."""
    ours = set(map(letters_of, (*_CHANGES, "about")))
    if others := [key for key in data if letters_of(key) not in ours]:
        log.warning("%s", printable(f"{path}: a player has no use for {', '.join(others)}."))
    return {key: value for key, value in data.items() if key not in others}


def _from_weights(document: Document, name: str) -> Strategy:
    with document.blame():
        try:
            return Strategy(Linear(name).with_weights(document.data), _DROP)
        except InputError as error:
            raise InputError(str(error), error.key[1:]) from None


def _names(entries: Mapping[str, Any], key: str) -> list[str]:
    given = entries.get(key, [])
    return [str(name) for name in (given if isinstance(given, list) else [given])]


def _in_order(weights: object, order: Sequence[str]) -> dict[str, Any]:
    given = weights if isinstance(weights, Mapping) else {}
    by_spelling = {spelling_of(name): value for name, value in given.items()}
    if sorted(by_spelling) != sorted(map(spelling_of, order)):
        raise InputError("this must list each of the weights once", ("order",))
    return {name: by_spelling[spelling_of(name)] for name in order}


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
