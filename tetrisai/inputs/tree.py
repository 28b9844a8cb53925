"""Turns YAML's nodes into plain data, within limits, and remembers each entry's line.

PyYAML's own constructors let a repeated key win silently, guess types (`on`, `010`), lose the
lines, and recurse without a limit.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from tetrisai.errors import InputError, KeyPath
from tetrisai.inputs.values import describe

MOST_LEVELS = 32
MOST_VALUES = 1_000_000
LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
CURLY_QUOTES = tuple("\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb")

_CHARACTERS_PER_VALUE = 64  # a long text counts as many values, so that aliases cannot multiply it
_TOO_DEEP = f"this is nested deeper than the limit of {MOST_LEVELS} levels"
_NULLS = ("", "~", "null", "Null", "NULL")
# JSON writes an emoji as two escapes, which YAML does not allow.
_SURROGATES = re.compile(r"(?<!\\)\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}", re.IGNORECASE)
_HARMLESS_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|merge)")


class Fault(Exception):
    """Text that is not YAML, or not YAML that can be read safely and in one way only."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class Unquoted(str):
    """A scalar without quotes, which may stand for a number or a switch."""


@dataclass(slots=True)
class Node:
    data: Any
    line: int  # that of its key, if it has one
    children: dict[str | int, "Node"] = field(default_factory=dict)


def build(text: str) -> Node:
    """The one document in `text`. Its scalars are strings, or None where they are empty."""
    text = _SURROGATES.sub(lambda pair: json.loads(f'"{pair[0]}"'), text)
    try:
        nodes = [_Reader(text).read(node, 0) for node in yaml.compose_all(text, _Composer)]
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(error, text.split("\n")) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise Fault(f"remove the invisible character U+{error.character:04X}", line) from None
    first, *others = [node for node in nodes if node.data] or [Node(None, 1)]
    if others:
        raise Fault("a second document starts here; remove the '---'", others[0].line)
    return first


def scalars(data: object, place: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each value within nested mappings and lists, after the keys that lead to it."""
    if len(place) > MOST_LEVELS:
        raise InputError(_TOO_DEEP)
    if isinstance(data, Mapping | list | tuple):
        for key, value in data.items() if isinstance(data, Mapping) else enumerate(data):
            yield from scalars(value, (*place, key))
    else:
        yield place, data


def with_scalars(data: object, change: Callable[[KeyPath, Any], Any], place: KeyPath = ()) -> Any:
    """A copy as JSON would have it, in which each of the `scalars` is changed."""
    if isinstance(data, Mapping):
        return {str(key): with_scalars(v, change, (*place, key)) for key, v in data.items()}
    if isinstance(data, list | tuple):
        return [with_scalars(v, change, (*place, index)) for index, v in enumerate(data)]
    return change(place, data)


class _Composer(LOADER, yaml.composer.Composer):  # type: ignore[misc]
    """PyYAML's composer in Python on its parser in C, whose own composer can overflow the stack."""

    check_node, get_node = yaml.composer.Composer.check_node, yaml.composer.Composer.get_node

    def __init__(self, text: str) -> None:
        LOADER.__init__(self, text)
        self.anchors, self._level = {}, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if self._level > MOST_LEVELS:
            raise Fault(_TOO_DEEP, _line(event))
        if not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)  # YAML lets a name be used again; PyYAML does not
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        return node


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._values = 0

    def read(self, node: yaml.Node, level: int) -> Node:
        line, is_scalar = _line(node), isinstance(node, yaml.ScalarNode)
        self._values += 1 + is_scalar * len(node.value) // _CHARACTERS_PER_VALUE
        if self._values > MOST_VALUES:
            limit = f"the limit of {MOST_VALUES:,} values"
            raise Fault(f"with its aliases expanded, the file passes {limit}", line)
        if not _HARMLESS_TAG.fullmatch(node.tag):
            raise Fault(f"the tag {describe(node.tag)} is not supported; remove it", line)
        if isinstance(node, yaml.ScalarNode):
            return Node(None if not node.style and node.value in _NULLS else _text(node), line)
        if level == MOST_LEVELS:
            raise Fault(_TOO_DEEP, line)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, level + 1)
        self._refuse_decimal_commas(node)
        items = [self.read(item, level + 1) for item in node.value]
        return Node([item.data for item in items], line, dict(enumerate(items)))

    def _mapping(self, node: yaml.MappingNode, level: int) -> Node:
        own: dict[str | int, Node] = {}
        merged: dict[str | int, Node] = {}
        for name, value in node.value:
            line, key, child = _line(name), self.read(name, level).data, self.read(value, level)
            if not isinstance(name, yaml.ScalarNode):
                raise Fault(f"a key must be a name, not {describe(key)}", line)
            key, child.line = str(_text(name)), line  # `null` is a name like any other
            if key == "<<" and not name.style:
                for source in _merge_sources(child):
                    merged |= {k: entry for k, entry in source.children.items() if k not in merged}
            elif node.flow_style and child.data is None and (slip := _flow_slip(key)):
                raise Fault(f"{describe(key)} has no value: {slip}", line)
            elif key in own:
                first = own[key].line
                raise Fault(f"the key {describe(key)} is repeated; it is on line {first} too", line)
            else:
                own[key] = child
        children = merged | own
        return Node({key: child.data for key, child in children.items()}, _line(node), children)

    def _refuse_decimal_commas(self, node: Any) -> None:
        """`[0,3, 0,4]` is valid YAML for four numbers, but its writer meant two."""
        start, end = node.start_mark, node.end_mark
        bare = all(isinstance(item, yaml.ScalarNode) and not item.style for item in node.value)
        if node.flow_style and bare and start.line == end.line:
            inside = self._text[start.index : end.index - 1].partition("[")[2]
            items = re.split(r"[,;] +", inside.strip())
            for item in items if len(items) > 1 else ():
                if re.fullmatch(r"[-+−–]?\d+,\d+", item):
                    one, two = item.replace(",", "."), item.replace(",", ", ")
                    remedy = f"write {one} for one number, or {two} for two"
                    raise Fault(f"{describe(item)} is ambiguous: {remedy}", _line(node))


def _line(marked: Any) -> int:
    return int(marked.start_mark.line) + 1


def _text(node: yaml.ScalarNode) -> str:
    """A scalar's text, without the curly quotes that a word processor made of straight ones."""
    text: str = node.value
    if node.style or not text.startswith(CURLY_QUOTES):
        return text if node.style else Unquoted(text)
    if not text[1:].endswith(CURLY_QUOTES):
        raise Fault(f'{describe(text)} is cut short; use straight quotes (")', _line(node))
    return text[1:-1]


def _merge_sources(node: Node) -> list[Node]:
    sources = [*node.children.values()] if isinstance(node.data, list) else [node]
    if not all(isinstance(source.data, dict) for source in sources):
        raise Fault("'<<' takes a mapping, or a list of mappings", node.line)
    return sources


def _flow_slip(key: str) -> str | None:
    """What went wrong, if a key without a value between braces cannot have been meant as one."""
    if ":" in key or "=" in key:
        return "write 'key: value', with a colon and a space"
    if key.isdigit():
        return "a comma ends an entry, so write 1_000_000 for thousands and 0.5 for decimals"
    return None


def _syntax_fault(error: yaml.MarkedYAMLError, lines: list[str]) -> Fault:
    context, problem = error.context or "", error.problem or "this is not YAML"
    # An unfinished key, quote or bracket is noticed only later, so its start is the place to look.
    unfinished = any(word in context for word in ("simple key", "quoted", "flow"))
    mark = error.context_mark if unfinished else error.problem_mark
    line = min(mark.line + 1 if mark else 1, len(lines))
    if "nesting" in problem:  # the scanner looks ahead, and has a limit of its own
        return Fault(_TOO_DEEP, line)
    # A line without its ': ' is read as the start of a text that the next line breaks off.
    for suspect in (line, line - 1):
        if suspect > 0 and re.match(r"\s*[\w.*-]+(:[^\s]| *=)", lines[suspect - 1]):
            return Fault("write 'key: value', with a colon and a space", suspect)
    if "flow" in context:
        hint = "a bracket opened here is not closed, or a comma is missing"
    elif "alias" in context + problem:
        hint = "put a text that starts with * in quotes"
    elif "mapping values" in problem and lines[line - 1].count(": ") > 1:
        hint = "put a text with a colon in quotes, or each key on a line of its own"
    elif "escape" in problem or "hex" in problem:
        hint = "write a path with / or in 'single quotes'"
    elif "quoted" in context:
        hint = "a quote opened here is not closed"
    else:
        hint = "check the indentation, and that each key is followed by a colon and a space"
    return Fault(f"{hint} ({problem})", line)
