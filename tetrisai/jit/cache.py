"""Keeps the kernels' machine code on disk, in place of numba's `cache=True`.

numba's cache misses edits to a callee in another file, fails on a damaged file or a read-only
home, and has an index that racing writers can point at the wrong code. Here each compilation is
one checksummed file, named after all that went into it. Any fault only costs a compilation.
"""

import gc
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, config, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

MOST_FILES = 256  # the least recently used go first

_LONGEST_WAIT_SECONDS = 120
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The compilations of one function, behind the interface that numba's dispatcher calls."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._folder = Path(function.__code__.co_filename).parent
        _first_digest(self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._paths(signature, context):
            if content := _read(path):
                # numba would load all its compiler here, but finished code needs only the runtime.
                rtsys.initialize(context)
                return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        for path in self._paths(signature, result.target_context):
            with suppress(OSError):
                _write(path, serialize.dumps(result._reduce()))
                _prune(path.parent)
                return

    def compile_once(self, compile_: Callable[[Any], Any], context: Any, signature: Any) -> Any:
        """Of the processes that want a compilation, one makes it, and the others load it."""
        with global_compiler_lock, ExitStack() as locked:
            locked.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(0)  # or a tenth of the time would go on collecting numba's garbage
            path = next(self._paths(signature, context), None)
            if path and not path.exists():
                import filelock  # which takes longer than most loads

                with suppress(OSError):  # a timeout too: the holder may be frozen
                    lock = filelock.FileLock(path.with_suffix(".lock"), _LONGEST_WAIT_SECONDS)
                    locked.callback(_remove, Path(lock.lock_file))
                    locked.enter_context(lock)
            return compile_(signature)

    def _paths(self, signature: Any, context: Any) -> Iterator[Path]:
        """Where this compilation may be kept."""
        sources = _digest(self._folder)
        if sources != _first_digest(self._folder):  # edited under a running process
            return
        arguments = [*map(str, signature)]
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = [config.BOUNDSCHECK, config.DEBUGINFO_DEFAULT, config.OPT]
        settings += [config.LOOP_VECTORIZE, config.SLP_VECTORIZE]
        key = repr((sources, arguments, context.codegen().magic_tuple(), versions, settings))
        for folder in _private_folders():
            yield folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"


def _digest(folder: Path) -> str:
    """A hash of a folder's sources, and of the toolkit that they are written with."""
    digest = hashlib.sha256()
    for path in [*sorted(Path(__file__).parent.glob("*.py")), *sorted(folder.glob("*.py"))]:
        with suppress(OSError):  # an editor's lock file is a link to nothing
            digest.update(path.read_bytes() + path.name.encode())
    return digest.hexdigest()


_first_digest = cache(_digest)


def _private_folders() -> Iterator[Path]:
    """The cache's folders, best first. Their files are run, so no other user may write to them."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    for parent in _parent_folders():
        with suppress(OSError):
            folder = Path(parent, f"tetrisai-kernels-{user}")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = folder.lstat()
            if os.name == "nt" or (status.st_uid == user and not status.st_mode & 0o022):
                yield folder


def _parent_folders() -> Iterator[str | Path]:
    if config.CACHE_DIR:
        yield config.CACHE_DIR
        return
    with suppress(RuntimeError):  # a container's user may have no home
        if (folder := platformdirs.user_cache_path()).is_absolute():
            yield folder
    with suppress(OSError):
        yield tempfile.gettempdir()


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def _write(path: Path, content: bytes) -> None:
    draft = path.with_suffix(f".{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(hashlib.sha256(content).digest() + content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _prune(folder: Path) -> None:
    with suppress(FileNotFoundError):  # another process is at work here, and will prune in turn
        files = (path for path in folder.iterdir() if path.suffix != ".lock")
        for path in sorted(files, key=os.path.getmtime)[:-MOST_FILES]:
            path.unlink()
