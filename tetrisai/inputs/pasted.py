"""Forgives YAML what web pages, word processors and editors put into it, outside quotes only."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate

import yaml

from tetrisai.inputs.tree import CURLY_QUOTES, LOADER, Fault, Node, build

_TAB_WIDTHS = (2, 4, 8)
_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_BREAKS = "\f\x85\u2028\u2029"
_BULLETS = "\u2013\u2014\u2212\u2022"
_PLAIN = str.maketrans(
    _SPACES + _BREAKS + _BULLETS,
    " " * len(_SPACES) + "\n" * len(_BREAKS) + "-" * len(_BULLETS),
    _INVISIBLE,
)
_DEBRIS = re.compile(
    rf"(^[{_INVISIBLE}]*```\w*[ \t]*$"  # a Markdown fence
    rf"|^[ {_SPACES}{_INVISIBLE}]*[{_BULLETS}](?=[ \t{_SPACES}])"
    rf"|[\t{_SPACES}{_INVISIBLE}{_BREAKS}])",
    re.MULTILINE,
)


def has_debris(text: str) -> bool:
    """Whether `text` needs quotes to be read back as it is."""
    return _DEBRIS.search(text) is not None


def build_pasted(text: str) -> Node:
    """YAML forbids tabs as indentation. They pass if all usual widths that parse agree."""
    try:
        return build(_tidied(text, _PLAIN))
    except Fault:
        if "\t" not in text:
            raise
    readings, faults = [], []
    for width in _TAB_WIDTHS:
        try:
            readings.append(build(_tidied(text, {**_PLAIN, ord("\t"): " " * width})))
        except Fault as fault:
            faults.append(fault)
    if not readings:
        raise faults[0]
    if any(reading.data != readings[0].data for reading in readings):
        line = text.count("\n", 0, text.index("\t")) + 1
        raise Fault("the meaning depends on the width of a tab; indent with spaces only", line)
    return readings[0]


def _tidied(text: str, table: Mapping[int, str | int | None]) -> str:
    """Only tidy text can be scanned, so all is tidied, and then what lies in quotes is put back."""
    given = _DEBRIS.split(text)  # the debris is at the odd places
    if len(given) == 1:
        return text
    parts = given.copy()
    parts[1::2] = ["" if "```" in part else part.translate(table) for part in given[1::2]]
    ends = list(accumulate(map(len, parts)))
    for start, end in _quoted_spans("".join(parts)):
        inside = slice(bisect(ends, start), bisect(ends, end - 1))
        parts[inside] = given[inside]
    return "".join(parts)


def _quoted_spans(text: str) -> Iterator[tuple[int, int]]:
    with suppress(yaml.YAMLError):  # building will meet it again, and explain it
        for token in yaml.scan(text, LOADER):
            if isinstance(token, yaml.ScalarToken) and (
                token.style in ("'", '"') or (token.plain and token.value.startswith(CURLY_QUOTES))
            ):
                assert token.start_mark and token.end_mark
                yield token.start_mark.index, token.end_mark.index
