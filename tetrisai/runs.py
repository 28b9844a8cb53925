"""The players that a run leaves in its folder: `results/sweep`, or `results/sweep:altitude=5`.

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


def find_player(reference: str, folder: Path = Path()) -> SavedPlayer | None:
    """The candidate that `RUN:NAME` names, or the best.yaml of `RUN`; None if it names no run.

    A path starts at `folder`. A bare word is left to mean a preset, whatever folders there are.
    """
    # Both a path and a name may hold colons.
    for colon in re.finditer(":", reference):
        if colon.start() and _is_run(run := as_path(reference[: colon.start()], folder)):
            return _candidate(run, reference[colon.end() :].strip())
    if not re.search(r"[/\\]", reference) or not _is_run(run := as_path(reference, folder)):
        return None
    if not (run / "best.yaml").exists():
        raise InputError(f"{run} has no verdict yet; name a candidate, as in {reference}:baseline")
    return SavedPlayer(run / "best.yaml", {})


def board_of(about: object) -> tuple[int, int] | None:
    """The width and height that a run chose a player on, from the `about` of its file."""
    game = about.get("game") if isinstance(about, Mapping) else None
    found = re.search(r"\b(\d{1,3})×(\d{1,3})\b", str(game))
    return (int(found[1]), int(found[2])) if found else None


def _is_run(path: Path) -> bool:
    return os.path.isfile(path / _MARK_OF_A_RUN)  # noqa: PTH113 (Path's fails on a long name)


def _candidate(run: Path, name: str) -> SavedPlayer:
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
