"""The errors that users see, and name matching that suggests a remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from unicodedata import normalize

KeyPath = tuple[str | int, ...]

# Word processors and web pages put these in place of a hyphen.
DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))

_MOST_NAMES_LISTED = 16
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
    begun = [name for known, name in by_spelling.items() if known.startswith(f"{spelling}_")]
    if 1 < len(begun) <= _MOST_NAMES_LISTED:
        remedy = f"; did you mean one of {', '.join(begun)}?"
    elif close := get_close_matches(spelling, by_spelling, n=1):
        remedy = f"; did you mean '{by_spelling[close[0]]}'?"
    elif 0 < len(by_spelling) <= _MOST_NAMES_LISTED:
        remedy = f"; choose from {', '.join(by_spelling.values())}"
    else:
        remedy = ""
    raise InputError(f"unknown {kind} {shorten(str(given))!r}{remedy}", key)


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
