"""The errors that users see, and name matching that suggests a remedy."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import SequenceMatcher, get_close_matches
from typing import Any
from unicodedata import normalize

KeyPath = tuple[str | int, ...]

# Word processors and web pages put these in place of a hyphen.
DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))

_MOST_NAMES_LISTED = 16
_MOST_SUGGESTIONS = 6
_SLIP = 0.8  # the likeness, from 0 to 1, of a name with a letter or two wrong
_LONGEST_QUOTATION = 60


class InputError(ValueError):
    """Something the user gave us is wrong. Commands print it without a traceback and exit with 2.

    `key` says where in a nested input the fault lies, so that whoever read that input from a file
    can name the line.
    """

    def __init__(self, message: str, key: KeyPath = ()) -> None:
        super().__init__(message)
        self.key = key


class RunError(RuntimeError):
    """The work cannot go on, through no fault in the input. Commands print it and exit with 1."""


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Put `key` before the key of an `InputError` raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), (*key, *error.key)) from None


def match_name(given: object, names: Iterable[str], kind: str, key: KeyPath = ()) -> str:
    """The one of `names` that `given` spells, whatever its letter case, spaces and dashes."""
    by_spelling = {spelling_of(name): name for name in names}
    spelling = spelling_of(str(given))
    if spelling in by_spelling:
        return by_spelling[spelling]
    same = [
        name for known, name in by_spelling.items() if letters_of(known) == letters_of(spelling)
    ]
    if len(same) == 1:
        return same[0]
    nearest = [by_spelling[known] for known in _nearest(str(given), by_spelling)]
    if len(nearest) > 1:
        remedy = f"; did you mean one of {', '.join(nearest)}?"
    elif nearest:
        remedy = f"; did you mean '{nearest[0]}'?"
    elif 0 < len(by_spelling) <= _MOST_NAMES_LISTED:
        remedy = f"; choose from {', '.join(by_spelling.values())}"
    else:
        remedy = ""
    raise InputError(f"unknown {kind} {shorten(str(given))!r}{remedy}", key)


def match_keys(data: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The entries of a mapping under their proper `names`. An empty value counts as left out."""
    matched: dict[str, Any] = {}
    for given, value in data.items():
        if (name := match_name(given, names, "key", (given,))) in matched:
            raise InputError(f"the key '{name}' is repeated, in another spelling", (given,))
        matched[name] = value
    return {name: value for name, value in matched.items() if value is not None}


def _nearest(given: str, known: Collection[str]) -> list[str]:
    """The few spellings that `given` may stand for: by a slip, or else by the words they share."""
    spelling, words = spelling_of(shorten(given)), _words(shorten(given))
    shared = {name: len(words & _words(name)) for name in known}
    containing = [name for name in known if shared[name] == len(words) > 0]
    slip = get_close_matches(spelling, known, n=1, cutoff=_SLIP)
    if slip and slip[0] not in containing:
        return slip
    if 0 < len(containing) <= _MOST_SUGGESTIONS:
        return containing
    close = get_close_matches(spelling, known, n=1)
    likeness = {name: SequenceMatcher(None, spelling, name).ratio() for name in known}
    telling = {word for word in words if not word.isdigit()}  # a number alone relates nothing
    related = [name for name in known if telling & _words(name) or name in close]
    # Of a numbered family, such as height_1 to height_20, the nearest stands for all.
    families: dict[str, str] = {}
    for name in sorted(related, key=lambda name: (-shared[name], -likeness[name])):
        families.setdefault(name.rstrip("0123456789"), name)
    return list(families.values())[:_MOST_SUGGESTIONS]


def _words(name: str) -> set[str]:
    """Those of area_width_1 and of areaWidth1 alike."""
    return {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)}


def shorten(text: str) -> str:
    """As much of a user's text as an error message should quote."""
    return text if len(text) <= _LONGEST_QUOTATION else f"{text[:_LONGEST_QUOTATION]}..."


def spelling_of(name: str) -> str:
    """What the ways to type a name have in common."""
    plain = normalize("NFKC", name).translate(DASHES).casefold()
    return "_".join(plain.replace("-", " ").split())


def letters_of(name: str) -> str:
    """The spelling without its word breaks, so that blockPieces meets block_pieces."""
    return spelling_of(name).replace("_", "")
