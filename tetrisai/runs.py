"""The players that a run leaves in its folder, which are named as in `results/sweep:altitude=5`.

Its `players/` has an ordinary player's file for each kind of candidate, and an index that gives
each name its file and the weights in which it differs.
"""

import json
import os
import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tetrisai.errors import InputError
from tetrisai.inputs import as_path, describe

INDEX = Path("players", "index.json")

_MARK_OF_A_RUN = "manifest.json"


class SavedPlayer(NamedTuple):
    path: Path  # of a player's file
    weights: Mapping[str, Any]  # the changes to that file's


def run_reference(text: str, folder: Path = Path()) -> tuple[Path, str] | None:
    """The run's folder and the candidate's name in `RUN:NAME`. None if `text` names no run."""
    for colon in re.finditer("(?<=.):", text):  # both a path and a name may hold colons
        run = as_path(text[: colon.start()], folder)
        if os.path.isfile(run / _MARK_OF_A_RUN):  # noqa: PTH113 (Path's may raise)
            return run, text[colon.end() :].strip()
    return None


def find_player(text: str, folder: Path = Path()) -> SavedPlayer | None:
    """The candidate that `RUN:NAME` names. None if `text` names no run."""
    found = run_reference(text, folder)
    return saved_candidate(*found) if found else None


def board_of(about: object) -> tuple[int, int] | None:
    """The width and height that a run chose a player on, from the `about` of its file."""
    game = about.get("game") if isinstance(about, Mapping) else None
    found = re.search(r"\b(\d{1,3})×(\d{1,3})\b", str(game))
    return (int(found[1]), int(found[2])) if found else None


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
