"""A function from a notebook or a script, which is known by its code and by all that it uses."""

import copyreg
import dis
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from tetrisai.errors import InputError
from tetrisai.usercode.files import Files, is_python
from tetrisai.usercode.sources import OUR_PACKAGES, is_own_file, module_files

CACHED: Any = type(cache(len))

_PLAIN = (str, int, float, complex, bool, type(None), type(Ellipsis))
_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")


def name_of_function(function: Callable[..., Any]) -> str:
    inner = getattr(function, "func", function)  # of a partial
    return str(getattr(inner, "__name__", type(inner).__name__))


class Survey:
    """Finds `digests`: hashes, by name, of a function and of each global that it reaches.

    They are the same in every process, and wherever in its file or notebook the code stands.
    Installed packages count only by their names. Stored runs are known by these hashes, so what
    goes into them for a function that has always been surveyed rightly must never change.
    """

    def __init__(self, function: Callable[..., Any], beside: Path | None = None) -> None:
        self.digests: dict[str, str] = {}
        self.modules: dict[str, ModuleType] = {}  # the user's own
        # The user's files that it imports only when it is called, by the folders to import from
        self.imported: dict[Path, list[Path]] = {}
        self._roots = [beside.resolve()] if beside else []
        self._roots += [Path(root).resolve() for root in sys.path]
        self._globals: dict[tuple[int, str], Any] = {}
        self._unread = [(name_of_function(function), function)]
        self._seen: dict[int, tuple[Any, bytes]] = {}  # holds each object, so that ids stay unique
        try:
            for name, value in self._unread:  # which grows
                earlier = self.digests.get(name, "").encode()  # another module's, of the same name
                self.digests[name] = _hash(earlier, self._digest(value)).hex()[:16]
        except Exception as error:
            raise unsendable(function, error) from None

    def _digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return repr(value).encode()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"a cycle"
            self._seen[id(value)] = value, _hash(*self._parts(value))
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterator[bytes]:
        yield type(value).__name__.encode()
        if isinstance(value, bytes | bytearray):
            yield bytes(value)
        elif type(value) in (set, frozenset):
            yield from sorted(map(self._digest, value))
        else:
            yield from map(self._digest, self._contents(value))

    def _contents(self, value: Any) -> Iterator[Any]:
        if type(value) in (list, tuple):
            yield from value
        elif type(value) is dict:
            yield from value.items()
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        elif isinstance(value, ModuleType):
            yield value.__name__
            if self._is_own(value.__name__) and (file := getattr(value, "__file__", None)):
                yield Files.read(Path(file).parent, [file]).digests
                # Pickled by value, it takes along what it has imported, and its data.
                yield {name: each for name, each in vars(value).items() if name[:2] != "__"}
        elif isinstance(value, type(os.environ)):
            yield "the environment"  # most of which differs from one shell to the next
        elif isinstance(value, FunctionType | type):
            yield value.__qualname__
            yield from self._definition(value)
        elif isinstance(value, staticmethod | classmethod | property):
            yield getattr(value, "fget", None) or getattr(value, "__func__", None)
        elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            # Its pickle holds an address in memory, which would make every copy another network.
            data = value.detach().cpu().to_dense().contiguous().flatten().view(torch.uint8)
            yield from (str(value.dtype), tuple(value.shape), data.numpy())
        elif inner := self._wrapped_by(value):
            yield inner
            if isinstance(value, CACHED) and (attributes := attributes_of(value)):
                yield attributes
        else:
            reduce = copyreg.dispatch_table.get(type(value))
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
            yield from (list(part) if isinstance(part, Iterator) else part for part in reduced)

    def _definition(self, value: FunctionType | type) -> Iterator[Any]:
        if isinstance(value, type):
            if self._is_own(value.__module__):
                yield value.__bases__
                yield {
                    name: member
                    for name, member in vars(value).items()
                    if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
                    if not inspect.ismemberdescriptor(member)
                }
        elif self._is_own(value.__module__) or "<locals>" in value.__code__.co_qualname:
            yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
            yield [cell.cell_contents for cell in value.__closure__ or ()]
            if self._is_own(value.__module__):
                if attributes := attributes_of(value):
                    yield attributes
                self._follow(value)

    def _follow(self, function: FunctionType) -> None:
        """Note the globals that it reads, and the modules that it imports."""
        scope = function.__globals__
        for code in codes_in(function.__code__):
            steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
            for place, step in enumerate(steps):
                name = step.argval
                if step.opname == "IMPORT_NAME":
                    level, members = steps[place - 2].argval, steps[place - 1].argval
                    name = resolve_name("." * level + name, scope.get("__package__"))
                    for member in members or [""]:
                        self._note_import(f"{name}.{member}")
                elif step.opname in _GLOBAL_READS and (id(scope), name) not in self._globals:
                    self._globals[id(scope), name] = scope
                    if name in scope and name not in ("__file__", "__name__"):
                        self._unread.append((name, scope[name]))

    def _note_import(self, name: str) -> None:
        for root in self._roots:
            if files := list(module_files(name, root)):
                if is_own_file(files[0]):
                    self.imported.setdefault(root, []).extend(files)
                return

    def _wrapped_by(self, value: Any) -> Any:
        """A library's wrapper holds caches, which are not the function. Others hold settings."""
        if isinstance(value, MethodType | partial) or is_own_module(type(value).__module__):
            return None
        return getattr(value, "py_func", None) or getattr(value, "__wrapped__", None)

    def _is_own(self, name: str | None) -> bool:
        if (is_own := is_own_module(name)) and name in sys.modules and name != "__main__":
            self.modules[sys.modules[name].__name__] = sys.modules[name]
        return is_own


def is_own_module(name: str | None) -> bool:
    module = sys.modules.get(name or "")
    if module is None or name == "__main__":
        return True
    file = getattr(module, "__file__", None) or ""
    is_ours = module.__name__.partition(".")[0] in OUR_PACKAGES
    return is_python(file) and is_own_file(file) and not is_ours


def attributes_of(function: Any) -> dict[str, Any]:
    """Those that its user has set."""
    members = vars(function).items()
    return {name: each for name, each in members if not name.startswith(("__", "cache_parameters"))}


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """It, and all that is defined within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def _hash(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.digest()


def unsendable(function: Callable[..., Any], error: Exception) -> InputError:
    return InputError(
        f"{name_of_function(function)} uses something that cannot be sent to a worker ({error}); "
        "make that inside the function, or put the function in a file and name it as "
        "'file.py:function'"
    )
