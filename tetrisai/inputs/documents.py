"""YAML files: read with the line of every key, and written so that they read back the same."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import yaml

from tetrisai.errors import InputError, KeyPath, letters_of, shorten
from tetrisai.inputs.pasted import build_pasted, has_debris
from tetrisai.inputs.text import read_text
from tetrisai.inputs.tree import CURLY_QUOTES, Fault, Node, Unquoted
from tetrisai.inputs.values import as_number


@dataclass(frozen=True)
class Document:
    """Parsed YAML. Its scalars are all strings or None: the field decides what `010` means."""

    source: str
    _root: Node

    @property
    def data(self) -> Any:
        return self._root.data

    def locate(self, key: KeyPath) -> str:
        """`file:line` of a key however the file spells it, or else of its nearest parent."""
        node = self._root
        for part in key:
            spelt = {letters_of(str(name)): child for name, child in node.children.items()}
            child = node.children.get(part) or spelt.get(letters_of(str(part)))
            if child is None:
                break
            node = child
        return f"{self.source}:{node.line}"

    @contextmanager
    def blame(self) -> Iterator[None]:
        """Put the file, line and key before the message of an `InputError` raised within."""
        try:
            yield
        except InputError as error:
            raise located(error, self.locate(error.key)) from None


def located(error: InputError, place: str) -> InputError:
    """`error`, as "place: its.key: its message"."""
    parts = (
        f"[{part}]" if isinstance(part, int) else f".{shorten(str(part))}" for part in error.key
    )
    key = "".join(parts)
    return InputError(": ".join(filter(None, (place, key.removeprefix("."), str(error)))))


def read_yaml(path: str | os.PathLike[str]) -> Document:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, source: str) -> Document:
    """`source` names the text in error messages."""
    try:
        return Document(source, build_pasted(text))
    except Fault as fault:
        raise InputError(f"{source}:{fault.line}: {fault}") from None


def dump_yaml(data: Any) -> str:
    """Plain data as YAML, in its own order, with short lists on one line."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        fragile = text.startswith(CURLY_QUOTES) or has_debris(text) or _is_number(text)
        style = '"' if fragile else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: Any) -> yaml.Node:
        numbers = all(isinstance(item, int | float) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=numbers)


def _is_number(text: str) -> bool:
    """To our reader, which knows more ways to write one than PyYAML does."""
    with suppress(InputError):
        return as_number(text) is not None
    return False


_Dumper.add_representer(Unquoted, lambda dumper, text: dumper.represent_text(str(text)))
_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_representer(tuple, _Dumper.represent_items)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(float, lambda dumper, number: dumper.represent_float(float(number)))
