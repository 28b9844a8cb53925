"""Paths, and functions in files, as people name them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_FUNCTION = re.compile(r"(.+\.py)\s*(?::+\s*(\w+)(?:\(\))?)?", re.IGNORECASE)


class FunctionReference(NamedTuple):
    file: str
    name: str | None


def as_path(value: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """A path from `folder`, with `~` expanded. As in a shell, `~name` stays if it is no user."""
    text = os.fspath(value)
    if "\\" in text and not os.path.exists(folder / text):  # noqa: PTH110 (Path's may raise)
        text = text.replace("\\", "/")  # it was written on Windows
    return folder / os.path.expanduser(text)  # noqa: PTH111 (Path's may raise)


def function_reference(text: str) -> FunctionReference | None:
    """What `mine.py`, `mine.py:evaluate` or `mine.py::evaluate()` names. None for other text."""
    found = _FUNCTION.fullmatch(text.strip())
    return FunctionReference(found[1], found[2]) if found else None
