"""What a folder holds and what made it."""

import json
import platform
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from experiments.core.files import read_file
from experiments.core.masking import command_of, shown_command
from experiments.core.problem import Metric, Wording
from experiments.store.formats import unpack_record
from tetrisai.errors import InputError, shorten

FORMAT = 3
MANIFEST = "manifest.json"

_LIBRARIES = ("cmaes", "llvmlite", "numba", "numpy", "pandas", "pyarrow", "ray", "scipy")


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
    copied: Mapping[str, Any] = field(default_factory=dict)  # the starts from other runs, by path
    wording: Wording = field(default_factory=Wording)
    version: str = field(default_factory=_version)
    libraries: Mapping[str, str] = field(default_factory=_libraries)
    commit: str | None = field(default_factory=_commit)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


class NoManifest(InputError):
    """It is missing or damaged."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = read_file(path)
        if (found := json.loads(content)["format"]) > FORMAT:
            raise InputError(
                f"{folder} is in format {found}, which is newer than this release can read "
                f"(format {FORMAT}). Upgrade tetrisai to open it."
            )
        return _without_secrets(unpack_record(Manifest, content))
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        lack = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise NoManifest(f"{folder} is not the folder of a run: {lack}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        remedy = "If it is a run's, running its experiment again rebuilds it."
        raise NoManifest(f"{path} is damaged, or is no manifest of a run. {remedy}") from None


def _without_secrets(manifest: Manifest) -> Manifest:
    """Release 0.2.0 took a whole command for the title."""
    if "command" not in manifest.game or not (words := command_of(manifest.game)):
        return manifest
    title, wording = shorten(shown_command(words)), manifest.wording
    if wording.baseline == manifest.title:
        wording = replace(wording, baseline=title)
    return replace(manifest, title=title, wording=wording)
