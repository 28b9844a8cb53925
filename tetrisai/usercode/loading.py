"""Runs a user's code in this process, apart from any other version of it."""

import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, ClassVar
from uuid import uuid4

from tetrisai.usercode.files import PRIVATE, Files, digest_of
from tetrisai.usercode.pickles import unpack
from tetrisai.usercode.survey import CACHED, is_own_module


class Loaded:
    """Its `value` is the module that one of the `files` makes, or else the `packed` function."""

    value: Any
    _entered: ClassVar["Loaded | None"] = None

    def __init__(self, files: Files, file: str, packed: bytes) -> None:
        self.files, self._file, self._packed = files, file, packed
        paths = [path.removesuffix(".py").split("/") for path in files.modules()]
        self._names = {".".join(path[: n + 1]) for path in paths for n in range(len(path))}
        self._modules: dict[str, ModuleType] = {}  # of those names, while other code is entered
        self.enter()
        invalidate_caches()
        # Cached bytecode is trusted after an edit within the same second.
        caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            self.value, parts = self._run() if file else unpack(packed)
        finally:
            sys.dont_write_bytecode = caching
        self._definitions = [
            part
            for part in parts
            if isinstance(part, FunctionType | type | CACHED) and is_own_module(part.__module__)
        ]

    def enter(self) -> None:
        """From now on, imports find these files, and not other code's modules of their names."""
        if (last := Loaded._entered) is self or not self.files.roots:
            return
        if last:
            last._modules = {name: sys.modules[name] for name in last._names & sys.modules.keys()}
        for name in self._names & sys.modules.keys() - {"__main__"}:
            members = vars(sys.modules[name])
            if is_own_module(name) or ("__path__" in members and not members.get("__file__")):
                del sys.modules[name]  # a plain folder too, which remembers the modules in it
        sys.modules.update(self._modules)
        roots = [str(self.files.path(root)) for root in self.files.roots]
        sys.path[:], Loaded._entered = dict.fromkeys([*roots, *sys.path]), self

    def share_with_pools(self, parcel: Path | None = None) -> None:
        """`multiprocessing` would send its functions by names that no other process can import."""
        from multiprocessing.reduction import ForkingPickler

        path = parcel or Path(tempfile.gettempdir(), f"tetrisai-code-{uuid4().hex}")
        _shared[path], numbers = self, {id(each): n for n, each in enumerate(self._definitions)}

        def reduced(_: object, value: object) -> Any:
            if id(value) not in numbers:
                return NotImplemented
            if not path.exists():
                path.touch(PRIVATE, exist_ok=False)
                path.write_bytes(
                    pickle.dumps((self.files.copy, self.files, self._file, self._packed))
                )
            return _definition, (path, numbers[id(value)])

        ForkingPickler.reducer_override = reduced  # type: ignore[method-assign]

    def _run(self) -> tuple[ModuleType, list[Any]]:
        path = self.files.path(self._file)
        # Named alike in every process, so that what it defines can be pickled by name.
        module = ModuleType(f"own_{digest_of(repr((self._file, self.files.digests)).encode())}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        exec(compile(self.files.contents[self._file], path, "exec"), vars(module))
        return module, [*vars(module).values()]


@contextmanager
def without_disk_cache() -> Iterator[None]:
    """Let a user's `@njit(cache=True)` pass: numba's cache misses most edits to what is used."""
    from numba.core.dispatcher import Dispatcher

    dispatcher: Any = Dispatcher
    enable_caching, dispatcher.enable_caching = dispatcher.enable_caching, lambda _: None
    try:
        yield
    finally:
        dispatcher.enable_caching = enable_caching


_shared: dict[Path, Loaded] = {}


def _definition(parcel: Path, number: int) -> Any:
    if parcel not in _shared:  # a process that was forked has it already
        copy, files, *rest = pickle.loads(parcel.read_bytes())
        # A pool kills its processes, so one that needs a copy would leave it behind.
        files.copy, tempfile.tempdir = copy, str(parcel.parent)
        Loaded(files, *rest).share_with_pools(parcel)
    return _shared[parcel]._definitions[number]
