"""What is derived from the blocks: a run's state, its tables, and the files that people take away.

Running the experiment again rebuilds any of it.
"""

import csv
import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal, TypeVar

import pandas as pd
import pyarrow as pa
import yaml
from pandas.api.types import infer_dtype

from experiments.core.files import write_file
from experiments.core.findings import Verdict
from experiments.core.problem import Candidate, Problem, Replay
from experiments.core.progress import Progress
from experiments.store.formats import Damaged, pack_record, pack_table, unpack_record, unpack_table
from experiments.store.lock import STATUS, is_locked
from tetrisai.errors import InputError
from tetrisai.inputs import dump_yaml
from tetrisai.runs import INDEX

Record = TypeVar("Record")
State = Literal["running", "paused", "interrupted", "finished"]

_IN_JSON = b"columns_in_json"
REPLAY, SIMPLEST = "replay.json", "simplest"
_FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠]|[\t\r\n])")  # noqa: RUF001


@dataclass(frozen=True)
class Status:
    state: State = "interrupted"
    progress: Progress = field(default_factory=Progress)
    verdict: Verdict | None = None


def write_status(folder: Path, status: Status) -> None:
    write_file(folder / STATUS, pack_record(status))


def read_status(folder: Path) -> Status:
    return _read_record(Status, folder / STATUS) or Status()


def current_status(folder: Path) -> Status:
    """The status as a reader should take it: a killed run has had no chance to say so."""
    status = read_status(folder)
    if status.state != "running" or is_locked(folder):
        return status
    status = read_status(folder)  # it may have ended in good order just now
    return replace(status, state="interrupted") if status.state == "running" else status


def read_weights(path: Path) -> dict[str, Any] | None:
    try:
        return dict(yaml.safe_load(path.read_bytes()).get("weights", {}))
    except (OSError, yaml.YAMLError, AttributeError, TypeError, ValueError):
        return None  # people move and edit this file, which must not keep the run from opening


def read_replay(folder: Path) -> Replay | None:
    return _read_record(Replay, folder / REPLAY)


def table_file(folder: Path, name: str) -> Path:
    return folder / "tables" / f"{name}.parquet"


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    # A column of Parquet has one type, and parameters may be numbers, switches and texts at once.
    mixed = [name for name in table if _needs_json(table[name])]
    table = table.assign(**{str(name): [*map(json.dumps, table[name])] for name in mixed})
    rows = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    if mixed:
        rows = rows.replace_schema_metadata({**rows.schema.metadata, _IN_JSON: json.dumps(mixed)})
    write_file(table_file(folder, name), pack_table(rows))


def _needs_json(column: pd.Series) -> bool:
    """A whole number among objects may have any size, and None is a choice, not a gap."""
    is_mixed = infer_dtype(column).startswith(("mixed", "integer"))
    return column.dtype == object and (is_mixed or any(value is None for value in column))


def read_table(folder: Path, name: str, *, finished: bool) -> pd.DataFrame:
    """A run that has not finished may have no tables yet."""
    path = table_file(folder, name)
    try:
        rows = unpack_table(path.read_bytes())
    except FileNotFoundError:
        if finished:
            raise _repairable(path, "missing") from None
        return pd.DataFrame()
    except Damaged:
        raise _repairable(path) from None
    table: pd.DataFrame = rows.to_pandas()
    for column in json.loads((rows.schema.metadata or {}).get(_IN_JSON, "[]")):
        table[column] = pd.Series(map(json.loads, table[column]), dtype=object)
    return table


def as_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no text for a formula."""
    table = table.rename(columns=_defused)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = table[column].map(_defused)
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def write_summary(folder: Path, candidates: pd.DataFrame) -> None:
    text = as_csv(candidates)
    # Excel needs a byte order mark to see UTF-8, but some scripts trip over one.
    write_file(folder / "summary.csv", text.encode("ascii" if text.isascii() else "utf-8-sig"))


def write_player(
    folder: Path, stem: str, problem: Problem, candidate: Candidate, about: Mapping[str, Any]
) -> None:
    settings, beside = problem.player_files(candidate, stem)
    about = {**about, **{key: problem.game[key] for key in problem.game.keys() & {"board"}}}
    files = {**beside, f"{stem}.yaml": dump_yaml({"about": about, **settings}).encode()}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)  # users' code brings its folders
        write_file(folder / name, content)


class PlayerFiles:
    """Writes the files of every candidate. Those that differ only in weights share one."""

    def __init__(self, folder: Path, problem: Problem, about: Mapping[str, Any]) -> None:
        self._index = folder / INDEX
        self._problem, self._about = problem, about
        self._kinds: dict[str, Candidate] = {}  # the first of each, whose file the others change
        self._entries: dict[str, dict[str, Any]] = {}  # by digest

    def write(self, players: Mapping[str, Candidate]) -> None:
        index = {n: self._entries.get(p.digest) or self._enter(p) for n, p in players.items()}
        write_file(self._index, json.dumps(index).encode())

    def _enter(self, candidate: Candidate) -> dict[str, Any]:
        names_only = {**candidate.settings, "weights": list(candidate.weights)}
        first = self._kinds.setdefault(Candidate(names_only, candidate.arrays).digest, candidate)
        weights = {k: value for k, value in candidate.weights.items() if value != first.weights[k]}
        stem = f"player-{first.digest}"
        if first is candidate:
            write_player(self._index.parent, stem, self._problem, first, self._about)
        return self._entries.setdefault(
            candidate.digest, {"file": f"{stem}.yaml", "weights": weights}
        )


def keep_answer(folder: Path) -> Path | None:
    """Copy the winner, with its config and its ranking, to where no later search replaces it."""
    best = folder / "best.yaml"
    for number in count(1) if best.exists() else ():
        if not (kept := folder / "earlier" / str(number)).exists():
            draft = kept.with_name(f".{number}")
            draft.mkdir(parents=True, exist_ok=True)
            for path in chain(*map(folder.glob, ("best.*", "config.yaml", "summary.csv"))):
                if path.is_dir():
                    shutil.copytree(path, draft / path.name, dirs_exist_ok=True)
                else:
                    shutil.copy(path, draft)
            return draft.rename(kept)
        if (kept / best.name).exists() and (kept / best.name).read_bytes() == best.read_bytes():
            break
    return None


def _defused(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def _read_record(kind: type[Record], path: Path) -> Record | None:
    try:
        return unpack_record(kind, path.read_bytes())
    except FileNotFoundError:
        return None
    except Damaged:
        raise _repairable(path) from None


def _repairable(path: Path, fault: str = "damaged") -> InputError:
    return InputError(f"{path} is {fault}. Run the experiment again to rebuild it from its blocks.")
