"""Loads a run once for each state of its folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from experiments.results import Results
from experiments.store.manifest import read_manifest
from experiments.store.outputs import State, current_status
from experiments.web.folder import RunFolder
from tetrisai.errors import InputError


def open_run(folder: RunFolder) -> Results:
    return _load(folder, current_status(folder.path).state)


@contextmanager
def blaming(*names: str) -> Iterator[None]:
    """For files that can be read, but do not fit each other."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{' or '.join(names)} is damaged ({type(error).__name__}: {error}). "
            "Run its experiment again to rebuild it from its blocks."
        ) from None


@lru_cache(maxsize=2)  # a large run takes most of a gigabyte
def _load(folder: RunFolder, state: State) -> Results:
    """The state is part of the key, because a run that is killed changes no file."""
    return Results(folder.path, read_manifest(folder.path), current_status(folder.path), lazy=True)
