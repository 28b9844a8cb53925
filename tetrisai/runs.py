"""The players that a run leaves in its folder, which are named as in `results/sweep:altitude=5`.

Its `players/` has an ordinary player's file for each kind of candidate, and an index that gives
each name its file and the weights in which it differs.
"""

import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tetrisai.errors import InputError
from tetrisai.inputs import as_board_size, as_path, describe

INDEX = Path("players", "index.json")

_MANIFEST = "manifest.json"


class SavedPlayer(NamedTuple):
    path: Path  # of a player's file
    weights: Mapping[str, Any] = {}  # the changes to that file's


def run_reference(text: str, folder: Path = Path()) -> tuple[Path, str] | None:
    """The run's folder and the candidate's name in `RUN:NAME`. None if `text` names no run."""
    for colon in re.finditer("(?<=.):", text):  # both a path and a name may hold colons
        run = as_path(text[: colon.start()], folder)
        if os.path.isfile(run / _MANIFEST):  # noqa: PTH113 (Path's may raise)
            return run, text[colon.end() :].strip()
    return None


def find_player(text: str, folder: Path = Path()) -> SavedPlayer | None:
    """The candidate that `RUN:NAME` names, or a YAML or JSON file. None if `text` is neither."""
    if found := run_reference(text, folder):
        return saved_candidate(*found)
    is_file = text.lower().endswith((".yaml", ".yml", ".json"))
    return SavedPlayer(as_path(text, folder)) if is_file else None


def board_of(about: Any, player: Path) -> tuple[int, int] | None:
    """The board that a run chose a player on. An older run has it only in its manifest."""
    for run in player.absolute().parents[:2]:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            stored = (
                about.get("board") or json.loads((run / _MANIFEST).read_bytes())["game"]["board"]
            )
            return as_board_size(stored)
    return None


def saved_candidate(run: Path, name: str) -> SavedPlayer:
    path = run / INDEX
    remedy = "Run its experiment again, which writes them and repeats no play."
    if not path.exists():
        raise InputError(f"{run} has no files for its candidates. {remedy}")
    try:
        players = {
            key: SavedPlayer(path.with_name(entry["file"]), dict(entry["weights"]))
            for key, entry in json.loads(path.read_bytes()).items()
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"the files of {run}'s candidates are damaged. {remedy}") from None
    return players[find_candidate(name, players)]


def find_candidate(name: str, names: Collection[str]) -> str:
    """The name as the run writes it. Only spaces may differ, since `a=-1` is not `a=1`."""
    if name in names:
        return name
    alike = [known for known in names if known.replace(" ", "") == name.replace(" ", "")]
    if len(alike) == 1:
        return alike[0]
    nearest = get_close_matches(name, names, cutoff=0.4) or list(islice(names, 3))
    hint = f"; did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    raise InputError(f"the run has no candidate {describe(name)}{hint}")
