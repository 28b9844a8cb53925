"""Text on its way in from a file, and on its way out to a terminal."""

import logging
import os
import re
from pathlib import Path

from tetrisai.errors import InputError

MOST_BYTES = 8 * 2**20

# Control characters, line separators, marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

logging.getLogger("bs4").addHandler(logging.NullHandler())  # it warns of an empty file


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with lines that end in \\n."""
    try:
        with Path(path).open("rb") as file:
            return decode(file.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def decode(content: bytes, source: str) -> str:
    """`read_text` for bytes that came from elsewhere, such as standard input."""
    if len(content) > MOST_BYTES:
        raise InputError(f"{source} is larger than the limit of {MOST_BYTES // 2**20} MiB")
    from bs4 import UnicodeDammit  # slow to import, and workers read no files

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        fault = "is not plain text, or is UTF-16 without its byte order mark"
        raise InputError(f"{source} {fault}; save it as UTF-8")
    return re.sub(r"\r\r?\n|\r", "\n", text.removesuffix("\x1a"))  # DOS ends a file with Ctrl-Z


def printable(text: object) -> str:
    """`text` on one line, with an escape in place of each character that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def printable_lines(text: object) -> str:
    """Like `printable`, but line breaks stay."""
    return "\n".join(map(printable, str(text).split("\n")))
