"""The ready configs: found by name, listed, and copied out for editing."""

import os
import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from experiments.core.files import copy_file
from tetrisai.errors import InputError, spelling_of
from tetrisai.inputs import as_path, function_reference, read_text, read_yaml
from tetrisai.inputs.tree import scalars
from tetrisai.runs import INDEX, run_reference

_YAML = (".yaml", ".yml")
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the checkout's configs/ inside the package.
FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def ready_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.yaml"), key=lambda path: path.stem)}


def summary(path: Path) -> str:
    """The first sentence of a config's opening comment."""
    opening = re.search(r"(^# (?!yaml-language-server).+\n)+", read_text(path), re.MULTILINE)
    comment = " ".join(line[2:] for line in opening[0].splitlines()) if opening else ""
    return re.split(r"(?<=\.)\s", comment)[0]


def find(source: str | os.PathLike[str]) -> Path:
    """The file at `source`, which may lack its `.yaml`, or else the ready config of that name."""
    path, ready = as_path(source), ready_configs()
    by_spelling = {spelling_of(name): name for name in ready}
    name, nearby = by_spelling.get(spelling_of(str(source))), dict[str, Path]()
    with suppress(OSError):  # a name too long for a file
        own = (Path(f"{stem}{suffix}") for stem in (path, name or path) for suffix in _YAML)
        for file in (path, *own, *([ready[name]] if name else [])):
            if file.exists() and not file.is_dir():
                return file
        if path.is_dir():
            raise InputError(f"{source} is a folder; name a config file")
        nearby = {file.stem: file for file in path.parent.iterdir() if file.suffix in _YAML}
    if close := get_close_matches(path.stem, nearby, n=1):
        remedy = f"did you mean '{nearby[close[0]]}'?"
    elif close := get_close_matches(spelling_of(path.stem), by_spelling, n=1):
        remedy = f"did you mean the ready config '{by_spelling[close[0]]}'?"
    else:
        remedy = "--list shows the ready configs"
    raise InputError(f"there is no file {source}; {remedy}")


def copy_out(config: Path, target: Path) -> list[Path]:
    """Copy a config to a file or into a folder, with the files that it names. Returns the copies.

    Nothing is written if a different file is in the way of any of them.
    """
    target = as_path(target)
    if target.suffix.lower() not in _YAML:
        target /= config.name
    if target.resolve() == config.resolve():  # an earlier copy, which now hides the ready config
        config = ready_configs().get(config.stem, config)
    copies = {target: config}
    copies |= {target.parent / name: config.parent / name for name in _needs(config.parent, config)}
    try:
        for copy, original in copies.items():
            if copy.exists() and copy.read_bytes() != original.read_bytes():
                raise InputError(f"{copy} already exists; move it, or copy to another folder")
        for copy, original in copies.items():
            copy_file(original, copy)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or target}: {error.strerror}") from None
    return [*copies]


def named_file(value: object, folder: Path) -> Path | None:
    """The file in `folder` that a value such as `best.yaml` or `mine.py:evaluate` names, if any."""
    if not isinstance(value, str) or value.startswith("~"):  # the home is the same from anywhere
        return None
    if candidate := run_reference(value, folder):
        return candidate[0] / INDEX
    function = function_reference(value)
    path = as_path(function.file if function else value, folder)
    with suppress(OSError):
        if path.suffix[1:2].isalpha() and path.is_file():
            return path
    return None


def matched_files(value: object, folder: Path) -> list[Path]:
    """Those that a pattern such as `train/*.cnf` stands for."""
    is_pattern = isinstance(value, str) and re.fullmatch(r"[\w.-]+/[\w./-]*\*[\w./-]*", value)
    return list(filter(Path.is_file, folder.glob(str(value)))) if is_pattern else []


def _needs(folder: Path, config: Path) -> set[str]:
    """The files that `config` names, and those that they name, relative to `folder`."""
    needed: set[Path] = set()
    unread = [config]
    while unread:
        file = unread.pop()
        schemas = re.findall(r"\$schema=(\S+)", read_text(file))
        for value in (*schemas, *dict(scalars(read_yaml(file).data)).values()):
            needed.update(map(Path.resolve, matched_files(value, file.parent)))
            if (found := named_file(value, file.parent)) and found.resolve() not in needed:
                needed.add(found.resolve())
                unread += [found] if found.suffix.lower() in _YAML else []
    inside = folder.resolve()
    return {str(file.relative_to(inside)) for file in needed if file.is_relative_to(inside)}
