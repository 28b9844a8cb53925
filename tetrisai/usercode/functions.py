"""A function from a notebook or a script, which is known by its code and by all that it uses."""

import copyreg
import dis
import hashlib
import inspect
import io
import marshal
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from tetrisai.errors import InputError
from tetrisai.usercode.files import OUR_PACKAGES, Files
from tetrisai.usercode.ownership import is_own_file

_PLAIN = (str, int, float, complex, bool, type(None), type(Ellipsis))
_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")


def name_of_function(function: Callable[..., Any]) -> str:
    inner = getattr(function, "func", function)  # of a partial
    return str(getattr(inner, "__name__", type(inner).__name__))


def digests_of(function: Callable[..., Any]) -> dict[str, str]:
    """Hashes, by name, of a function and of each global that it reaches.

    They are the same in every process, and wherever in its file or notebook the code stands.
    Installed packages count only by their names.
    """
    return _Survey(function).digests


def pack(function: Callable[..., Any]) -> bytes:
    """A pickle that needs none of the user's modules where it is loaded."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [m for name, m in _Survey(function).modules.items() if name not in registered]
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        _Pickler(packed := io.BytesIO()).dump(function)
    except Exception as error:  # an object's own pickling may raise anything
        raise _unsendable(function, error) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return packed.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type(cache(len))):  # which would be pickled by its name
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, CodeType):  # which would lose the name of its file
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


class _Survey:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.digests: dict[str, str] = {}
        self.modules: dict[str, ModuleType] = {}  # the user's own
        self._globals: dict[tuple[int, str], Any] = {}
        self._unread = [(name_of_function(function), function)]
        self._seen: dict[int, tuple[Any, bytes]] = {}  # holds each object, so that ids stay unique
        try:
            for name, value in self._unread:  # which grows
                earlier = self.digests.get(name, "").encode()  # another module's, of the same name
                self.digests[name] = _hash(earlier, self._digest(value)).hex()[:16]
        except Exception as error:
            raise _unsendable(function, error) from None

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
        elif isinstance(value, FunctionType | type):
            yield value.__qualname__
            yield from self._definition(value)
        elif isinstance(value, staticmethod | classmethod | property):
            yield getattr(value, "fget", None) or getattr(value, "__func__", None)
        elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            # Its pickle holds an address in memory, which would make every copy another network.
            data = value.detach().cpu().to_dense().contiguous().flatten().view(torch.uint8)
            yield from (str(value.dtype), tuple(value.shape), data.numpy())
        elif inner := getattr(value, "py_func", None) or getattr(value, "__wrapped__", None):
            yield inner  # numba's and functools' wrappers hold caches, which are not the function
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
            for name in _globals_read(value.__code__) if self._is_own(value.__module__) else ():
                scope = value.__globals__
                if name in scope and (id(scope), name) not in self._globals:
                    self._globals[id(scope), name] = scope
                    if name not in ("__file__", "__name__"):
                        self._unread.append((name, scope[name]))

    def _is_own(self, name: str | None) -> bool:
        module = sys.modules.get(name or "")
        if module is None or name == "__main__":
            return True
        file = getattr(module, "__file__", None)
        if not file or module.__name__.partition(".")[0] in OUR_PACKAGES or _is_installed(file):
            return False
        self.modules[module.__name__] = module
        return True


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in _GLOBAL_READS)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)


def _is_installed(file: str) -> bool:
    return not (file.endswith(".py") and is_own_file(file))


def _hash(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.digest()


def _unsendable(function: Callable[..., Any], error: Exception) -> InputError:
    return InputError(
        f"{name_of_function(function)} uses something that cannot be sent to a worker ({error}); "
        "make that inside the function, or put the function in a file and name it as "
        "'file.py:function'"
    )
