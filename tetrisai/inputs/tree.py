"""Builds plain data from YAML's events, within limits, and remembers each entry's line.

PyYAML's own loaders let a repeated key win silently, guess types (`on`, `010`), lose the lines,
and recurse without a limit.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from tetrisai.inputs.values import describe

MOST_LEVELS = 32
MOST_VALUES = 1_000_000

_CHARACTERS_PER_VALUE = 64  # a long text counts as many values, so that aliases cannot multiply it
_TOO_DEEP = f"this is nested deeper than the limit of {MOST_LEVELS} levels"
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_HARMLESS_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|merge)")
_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"


class Fault(Exception):
    """Text that is not YAML, or not YAML that can be read safely and in one way only."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(slots=True)
class Node:
    data: Any
    line: int  # that of its key, if it has one
    values: int = 1  # with aliases expanded, like `levels`
    levels: int = 0
    children: dict[str | int, "Node"] = field(default_factory=dict)

    def at(self, line: int) -> "Node":
        return Node(self.data, line, self.values, self.levels, self.children)


def build(text: str) -> Node:
    """The one document in `text`. Its scalars are strings, or None where they are empty."""
    lines = text.split("\n")
    try:
        return _Builder(text, lines).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(error, lines) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise Fault(f"remove the invisible character U+{error.character:04X}", line) from None


def needs_quotes(text: str) -> bool:
    """Whether `text` would be read as something else if it were written bare."""
    return text.startswith(tuple(_CURLY_QUOTES))


class _Builder:
    def __init__(self, text: str, lines: list[str]) -> None:
        self._events: Iterator[Any] = yaml.parse(text, _PARSER)
        self._lines = lines
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        root = Node(None, 1)
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (node := self._node(event, 0)).data:
                if root.data:
                    raise Fault("a second document starts here; remove the '---'", node.line)
                root = node
        return root

    def _node(self, event: Any, level: int) -> Node:
        line = _line(event)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                hint = "put a text that starts with * in quotes"
                raise Fault(f"no finished anchor &{event.anchor} comes before this; {hint}", line)
            node = self._anchors[event.anchor].at(line)
            _check_levels(level + node.levels, line)
            return node
        if event.tag and not _HARMLESS_TAG.fullmatch(event.tag):
            raise Fault(f"the tag {describe(event.tag)} is not supported; remove it", line)
        if isinstance(event, yaml.ScalarEvent):
            empty = not event.style and event.value in _NULLS
            size = 1 + len(event.value) // _CHARACTERS_PER_VALUE
            node = Node(None if empty else _text(event), line, size)
        else:
            _check_levels(level + 1, line)
            read = self._mapping if isinstance(event, yaml.MappingStartEvent) else self._sequence
            node = read(event, level + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _sequence(self, start: Any, level: int) -> Node:
        node = Node([], _line(start), levels=1)
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            child = node.children[len(node.data)] = self._node(event, level)
            node.data.append(child.data)
            _count(child, node)
        if start.flow_style and _line(event) == node.line:
            self._refuse_decimal_commas(start, event)
        return node

    def _mapping(self, start: Any, level: int) -> Node:
        node = Node({}, _line(start), levels=1)
        merged: dict[str | int, Node] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line, key = _line(event), self._key(event, level)
            child = self._node(next(self._events), level).at(line)
            _count(child, node)
            if key == "<<" and not getattr(event, "style", None):
                for source in _merge_sources(child):
                    for name, entry in source.children.items():
                        merged.setdefault(name, entry)
            elif start.flow_style and child.data is None and (slip := _flow_slip(key)):
                raise Fault(f"{describe(key)} has no value: {slip}", line)
            elif key in node.children:
                first = node.children[key].line
                raise Fault(f"the key {describe(key)} is repeated; it is on line {first} too", line)
            else:
                node.children[key] = child
        node.children = merged | node.children
        node.data = {key: child.data for key, child in node.children.items()}
        return node

    def _key(self, event: Any, level: int) -> str:
        key = self._node(event, level).data
        if isinstance(event, yaml.ScalarEvent):
            return _text(event)  # `null` is a name like any other
        if not isinstance(key, str):
            raise Fault(f"a key must be a name, not {describe(key)}", _line(event))
        return key

    def _refuse_decimal_commas(self, start: Any, end: Any) -> None:
        """`[0,3, 0,4]` is valid YAML for four numbers, but its writer meant two."""
        line = self._lines[_line(start) - 1]
        items = re.split(r"[,;] +", line[start.end_mark.column : end.start_mark.column].strip())
        for item in items if len(items) > 1 else ():
            if re.fullmatch(r"[-+−–]?\d+,\d+", item):
                one, two = item.replace(",", "."), item.replace(",", ", ")
                message = f"{describe(item)} is ambiguous: write {one} for one number, or {two}"
                raise Fault(f"{message} for two", _line(start))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _text(event: Any) -> str:
    """A scalar's text, without the curly quotes that a word processor made of straight ones."""
    text: str = event.value
    if event.style or not needs_quotes(text):
        return text
    if len(text) < 2 or text[-1] not in _CURLY_QUOTES:
        raise Fault(f'{describe(text)} is cut short; use straight quotes (")', _line(event))
    return text[1:-1]


def _check_levels(levels: int, line: int) -> None:
    if levels > MOST_LEVELS:
        raise Fault(_TOO_DEEP, line)


def _count(child: Node, parent: Node) -> None:
    parent.values += child.values
    parent.levels = max(parent.levels, child.levels + 1)
    if parent.values > MOST_VALUES:
        message = f"with its aliases expanded, the file passes the limit of {MOST_VALUES:,} values"
        raise Fault(message, child.line)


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
    elif "escape" in problem or "hex" in problem:
        hint = "write a path with / or in 'single quotes'"
    elif "quoted" in context:
        hint = "a quote opened here is not closed"
    else:
        hint = "check the indentation, and that each key is followed by a colon and a space"
    return Fault(f"{hint} ({problem})", line)
