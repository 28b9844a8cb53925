"""A function as a pickle that needs none of the user's modules, and one that may be passed on."""

import inspect
import io
import marshal
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import cloudpickle

from tetrisai.errors import InputError
from tetrisai.usercode.survey import CACHED, Survey, attributes_of, codes_in, unsendable

# Code with one of these may reach a member whose name it does not spell out.
_REFLECTION = {"getattr", "vars", "dir", "__dict__", "eval", "getmembers", "attrgetter"}
_SECRET_NAME = re.compile(r"token|secret|passw|credential|authoriz|(api|access|private).?key", re.I)
# Under a name that hints at it, or in the environment: an address with a password, or a long word
# in which letters and digits are mixed.
_HINT = re.compile(r"key|auth|ur[il]|hook|dsn", re.I)
_SECRET_FORM = re.compile(r"\w+://[^/]*:[^/]*@.*|(?=.*\d[a-z]+\d)[\w+=.:-]{16,}", re.I)
_SHORTEST_SECRET = 8


def pack(function: Callable[..., Any]) -> bytes:
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [m for name, m in Survey(function).modules.items() if name not in registered]
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        _Pickler(packed := io.BytesIO()).dump(function)
    except Exception as error:  # an object's own pickling may raise anything
        raise unsendable(function, error) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return packed.getvalue()


def unpack(packed: bytes) -> tuple[Any, list[Any]]:
    """The function, and all its parts, in the same order in every process."""
    unpickler = _Unpickler(io.BytesIO(packed))
    return unpickler.load(), [*unpickler.memo.copy().values()]


def without_secrets(function: Callable[..., Any]) -> bytes:
    """Packs an unpacked function again, without secrets and members that no code mentions."""
    names = set[str]()
    secrets = {text: name for name, text in os.environ.items() if _is_secret(name, text, True)}
    while True:  # what one round keeps may mention more
        found = len(names), len(secrets)
        _Sparing(spared := io.BytesIO(), names, secrets).dump(function)
        if found == (len(names), len(secrets)):
            return spared.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CACHED):  # which would be pickled by its name
            return _cached, (value.__wrapped__, value.cache_parameters()), attributes_of(value)
        if isinstance(value, CodeType):  # which would lose the name of its file
            # Not as `bytes`, in which secrets are sought and replaced
            return marshal.loads, (bytearray(marshal.dumps(value)),)
        if isinstance(value, type(os.environ)):  # it is that of whoever loads it
            return getattr, (os, "environ" if value is os.environ else "environb")
        reduced = super().reducer_override(value)
        if _is_copied_class(value, reduced):
            # Without the mark by which loading it in this process would overwrite the original
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


class _Sparing(_Pickler):
    """Adds to the `names` that code mentions, and to the `secrets`: their names by their texts."""

    def __init__(self, file: io.BytesIO, names: set[str], secrets: dict[str, str]) -> None:
        super().__init__(file)
        self.names, self.secrets = names, secrets

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and sys.modules.get(value.__name__) is not value:
            members = {name: each for name, each in vars(value).items() if name[:2] != "__"}
            return ModuleType, (value.__name__,), self._mentioned(members)
        reduced = super().reducer_override(value)
        if isinstance(value, CodeType):
            self.names.update(_words(value))
        elif _is_copied_class(value, reduced):
            make, arguments, (members, slots), *rest = reduced
            return make, arguments, (self._mentioned(members), slots), *rest
        elif isinstance(value, type):  # a library's, which may call the user's methods
            for member in (each for base in value.__mro__ for each in vars(base).values()):
                if isinstance(member, FunctionType):
                    self.names.update({*_words(member.__code__)} - _REFLECTION)
        return reduced

    def persistent_id(self, value: Any) -> tuple[str, list[Any]] | None:
        """Only this hook sees dicts and texts. A text is stored as the parts around its secret."""
        if isinstance(value, dict):
            for name, text in value.items():
                if _is_secret(name, text):
                    self.secrets.setdefault(text, name)
        elif isinstance(value, str | bytes):
            for text, name in self.secrets.items():
                secret: Any = text if isinstance(value, str) else os.fsencode(text)
                if secret in value:
                    return name, value.split(secret)
        return None

    def _mentioned(self, members: dict[str, Any]) -> dict[str, Any]:
        """Python itself uses the names that end in an underscore."""
        return {
            name: member
            for name, member in members.items()
            if name in self.names or name.endswith(("_", "_abc_impl")) or self.names & _REFLECTION
        }


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, reference: Any) -> Any:
        name, parts = reference
        if name not in os.environ:
            return MissingSecret(name)
        if missing := [part for part in parts if isinstance(part, MissingSecret)]:
            return missing[0]
        text = os.environ[name]
        return (text if isinstance(parts[0], str) else os.fsencode(text)).join(parts)


class MissingSecret:
    """Stands for a text that a saved function holds. It matters only if the function uses it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _refuse(self, *_: object) -> NoReturn:
        raise InputError(f"the secret {self.name} was not saved; set that environment variable")

    __str__ = __format__ = __eq__ = __len__ = __add__ = __radd__ = _refuse
    __hash__ = object.__hash__


def _is_secret(name: object, text: object, is_variable: bool = False) -> bool:
    if not isinstance(name, str) or not isinstance(text, str) or len(text) < _SHORTEST_SECRET:
        return False
    is_suspect = is_variable or _HINT.search(name)
    return bool(_SECRET_NAME.search(name) or (is_suspect and _SECRET_FORM.fullmatch(text)))


def _is_copied_class(value: object, reduced: Any) -> bool:
    """Only such a class has a state in cloudpickle's account of it."""
    return isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2


def _words(code: CodeType) -> Iterator[str]:
    for inner in codes_in(code):
        yield from inner.co_names
        yield from re.findall(r"\w+", repr([c for c in inner.co_consts if not inspect.iscode(c)]))


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
