"""What a folder holds and what made it, and whether an experiment may go on in it."""

import json
import platform
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from experiments.core.problem import Metric
from experiments.store.formats import unpack_record
from tetrisai.errors import InputError
from tetrisai.inputs import printable

FORMAT = 1
MANIFEST = "manifest.json"

_LIBRARIES = ("cmaes", "llvmlite", "numba", "numpy", "pandas", "pyarrow", "ray", "scipy")
_MOST_DIFFERENCES = 12
_WIDEST_VALUE = 60


@cache
def _version(package: str = "tetrisai") -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"


def _libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: _version(name) for name in _LIBRARIES}


@cache
def _commit() -> str | None:
    """The commit of the checkout that this code is in, with "-dirty" if a tracked file differs."""
    root = Path(__file__).parents[2]
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    if (root / ".git").exists():
        with suppress(OSError, subprocess.SubprocessError):
            status = subprocess.run(command, cwd=root, capture_output=True, check=True, timeout=5)
            lines = status.stdout.decode(errors="replace").splitlines()
            dirty = any(not line.startswith("#") for line in lines)
            return lines[0].removeprefix("# branch.oid ") + "-dirty" * dirty
    return None


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The versions, the commit and the time are those with which the run began."""

    format: int = FORMAT
    name: str
    seed: int
    title: str
    game: Mapping[str, Any]
    metric: Metric
    unit: str
    block_size: int
    histogram_label: str | None
    config: Mapping[str, Any]
    identity: Mapping[str, Any]  # what may never change
    scope: str  # a hash of what may: the budgets and the candidates
    fingerprints: Mapping[str, str]  # of the engine's play, by a candidate's digest, or "fit"
    extended: bool = False
    version: str = field(default_factory=_version)
    libraries: Mapping[str, str] = field(default_factory=_libraries)
    commit: str | None = field(default_factory=_commit)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = path.read_bytes()
        if (found := json.loads(content)["format"]) > FORMAT:
            raise InputError(
                f"{folder} is in format {found}, which is newer than this release can read "
                f"(format {FORMAT}). Upgrade tetrisai to open it."
            )
        return unpack_record(Manifest, content)
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        lack = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise InputError(f"{folder} is not the folder of a run: {lack}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged, or is not the manifest of a run") from None


def check_identity(folder: Path, stored: Manifest, identity: Mapping[str, Any]) -> None:
    differences = list(_differences(stored.identity, json.loads(json.dumps(identity))))
    if differences:
        shown = differences[:_MOST_DIFFERENCES]
        if hidden := len(differences) - len(shown):
            shown.append(f"and {hidden} more")
        raise InputError(
            f"{folder} holds a different experiment:\n"
            + "".join(f"  {printable(line)}\n" for line in shown)
            + "Choose another folder with --out, or delete this one to start again."
        )


def continued(folder: Path, stored: Manifest, new: Manifest) -> Manifest:
    """The manifest of a run that goes on under a new config, if the engine plays as it did."""
    for digest in stored.fingerprints.keys() & new.fingerprints.keys():
        if (before := stored.fingerprints[digest]) != (now := new.fingerprints[digest]):
            raise InputError(
                f"the engine has changed since {folder} was begun, and plays other games:\n"
                f"  was: {_engine(stored, before)}\n  now: {_engine(new, now)}\n"
                "Choose another folder with --out, or go back to the earlier code."
            )
    return replace(
        stored,
        config=new.config,
        scope=new.scope,
        fingerprints={**stored.fingerprints, **new.fingerprints},
        extended=stored.extended or stored.scope != new.scope,
    )


def _engine(manifest: Manifest, fingerprint: str) -> str:
    commit = f", commit {manifest.commit}" if manifest.commit else ""
    return printable(f"fingerprint {fingerprint} (version {manifest.version}{commit})")


def _differences(before: Any, now: Any, path: str = "") -> Iterator[str]:
    if isinstance(before, Mapping) and isinstance(now, Mapping):
        for key in {**before, **now}:
            yield from _differences(before.get(key), now.get(key), f"{path}.{key}".lstrip("."))
    elif before != now:
        yield f"{path}: was {_brief(before)}, now {_brief(now)}"


def _brief(value: object) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False).strip('"')
    return text if len(text) <= _WIDEST_VALUE else f"{text[:_WIDEST_VALUE]}…"
