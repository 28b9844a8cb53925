"""The players on offer: presets, the files named on the command line, and the runs' candidates.

A run's folder may name code and files, so its players are vetted before anything loads them.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from experiments.core.sections import match_keys
from experiments.store.manifest import read_manifest
from experiments.web.folder import Folder, is_within
from tetrisai import evaluators, runs
from tetrisai.errors import InputError, letters_of, match_name
from tetrisai.evaluators.custom import Custom
from tetrisai.guideline import strategy as modern
from tetrisai.inputs import as_path, describe, function_reference, read_yaml
from tetrisai.player_files import load_strategy
from tetrisai.strategy import Strategy
from tetrisai.usercode.code import PICKLE_SUFFIX, Code, evaluator_in

CLASSIC, MODERN = "tetris", modern.GAME
ANALYSED_GAMES = (CLASSIC, MODERN)

_PRESETS = {CLASSIC: evaluators.PRESETS, MODERN: modern.PRESETS}
_BUILT_IN = {letters_of(name) for name in (*evaluators.KINDS, *evaluators.PRESETS)} - {Custom.kind}
# The keys of a classic player's file. One that is not known here may name code, and is refused.
_PATH_KEYS = ("evaluator", "arrays", "files")
_PLAIN_KEYS = (
    *("rules", "sliding", "turning", "known_pieces", "depth", "weights", "order", "about"),
    *("before_clearing", "better", "batch", "edition", "board"),
)


@dataclass(frozen=True)
class Shelf:
    folder: Folder
    own: tuple[tuple[str, str], ...]  # what the user named, each after its game

    @classmethod
    def of(cls, folder: Folder, own: Iterable[str]) -> Self:
        """A file that is wrong is refused now, while the user is still at the terminal."""
        games = {text: MODERN if modern.names_a_player(text) else CLASSIC for text in own}
        for text, game in games.items():
            (modern.load_strategy if game == MODERN else load_strategy)(text)
        return cls(folder, tuple((game, text) for text, game in games.items()))

    def names(self, game: str) -> list[str]:
        """Of the players that belong to no run."""
        return [*(text for its_game, text in self.own if its_game == game), *_PRESETS[game]]

    def runs_by_game(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.folder.names():
            with suppress(InputError, OSError):
                found[str(read_manifest(self.folder.run(name).path).game.get("game"))].append(name)
        return dict(found)

    def changed(self, run: str | None) -> tuple[int, ...]:
        """It differs whenever a player of that run, or of none, may have to be loaded again."""
        edits = tuple(path.stat().st_mtime_ns for path in self._own_files() if path.is_file())
        return edits if run is None else (*edits, self.folder.run(run).changed)

    def saved(self, run: str, name: str = "") -> runs.SavedPlayer:
        """A candidate's file. Without a name, the run's best player, or its leader so far."""
        path = self.folder.run(run).path
        if name:
            saved = runs.saved_candidate(path, name)
        else:
            stem = "best" if (path / "best.yaml").exists() else "leader"
            saved = runs.SavedPlayer(path / f"{stem}.yaml", {})
        # Under any other name, a loader would take it for code, or for a way into another run.
        if saved.path.suffix != ".yaml" or runs.run_reference(str(saved.path)):
            raise InputError(f"{describe(saved.path.name)} in {run} is no player's file")
        if not saved.path.is_file():
            raise InputError(f"{run} has no player yet")
        return saved

    def reference(self, run: str | None, name: str) -> str:
        """A player as a config names it."""
        if run is None:
            return name
        return f"{self.folder.run(run).path}:{name}" if name else str(self.saved(run).path)

    def modern(self, run: str | None, name: str) -> modern.Strategy:
        if run is None:
            return modern.load_strategy(match_name(name, self.names(MODERN), "player"))
        saved = self.saved(run, name)
        return modern.load_strategy(saved.path).changed(saved.weights)

    def classic(self, run: str | None, name: str) -> Strategy:
        if run is None:
            return load_strategy(match_name(name, self.names(CLASSIC), "player"))
        saved = self.saved(run, name)
        entries = _entries(saved.path, self.folder.run(run).path)
        is_built_in = letters_of(str(entries.get("evaluator"))) in _BUILT_IN
        code = None if is_built_in else self._own_code(saved.path, entries)
        strategy = load_strategy(saved.path).changed(weights=saved.weights).renamed(name or run)
        return strategy.with_code(code) if code else strategy

    def _own_files(self) -> list[Path]:
        return [as_path((function_reference(text) or [text])[0]) for _, text in self.own]

    def _own_code(self, player: Path, entries: Mapping[str, Any]) -> Code:
        """The user's own code, if the player's is an exact copy of it. The copy is never run."""
        named = str(entries.get("evaluator"))
        for file in self._own_files():
            if code := _read_like(file, named, _listed(entries.get("files"))):
                keys, copies = code.saved(player.stem)
                if not code.file:  # packing it again need not give the same bytes
                    copies = {keys["evaluator"]: file.read_bytes()}
                stored = ((player.parent / name, content) for name, content in copies.items())
                same = (path.is_file() and path.read_bytes() == data for path, data in stored)
                if keys["evaluator"] == named and all(same):
                    return code
        raise InputError(
            f"this player has its own evaluator, {describe(named)}, and the workbench runs no code "
            "from a results folder. If you trust it, name its file, as it was during the run: "
            f"tetrisai serve --evaluator {player.parent / named}"
        )


def _entries(player: Path, run: Path) -> dict[str, Any]:
    """A player's file, whose keys may be in any spelling. What it names must lie in its run."""
    data = read_yaml(player).data
    if not isinstance(data, Mapping):
        raise InputError(f"{player} is no player's file")
    entries = match_keys(data, (*_PLAIN_KEYS, *_PATH_KEYS, "features"))
    if not isinstance(entries.get("features", []), list):  # a text may name another player's file
        raise InputError(f"{player} must list its features by name")
    for key in _PATH_KEYS:
        for name in _listed(entries.get(key)):
            if "\0" in name or not is_within(as_path(name, player.parent), run):
                raise InputError(f"{player} names {describe(name)}, which is outside its run")
    return entries


def _listed(value: object) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]


def _read_like(file: Path, named: str, needed: list[str]) -> Code | None:
    """The code in a user's file, read as it would be for a player that names it in this way."""
    if file.suffix == PICKLE_SUFFIX:
        return evaluator_in(file, "")
    if file.suffix == ".py" and (found := function_reference(named)):
        beside = [os.path.relpath(name, Path(found.file).parent) for name in needed]
        beside = [name for name in beside if (file.parent / name).is_file()]
        with suppress(InputError):  # it lacks the function
            return evaluator_in(file, found.name or "evaluate", beside)
    return None
