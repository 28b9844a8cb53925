"""Text on its way in from a file, and on its way out to a terminal."""

import codecs
import os
import re
from pathlib import Path

from tetrisai.errors import InputError

MOST_BYTES = 8 * 2**20

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# Control characters, line separators, marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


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
    for encoding in _likely_encodings(content):
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            # Old DOS tools end a file with Ctrl-Z.
            return re.sub(r"\r\r?\n|\r", "\n", text.removesuffix("\x1a"))
    raise InputError(f"{source} is not plain text; save it as UTF-8")


def printable(text: object) -> str:
    """`text` on one line, with an escape in place of each character that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def _likely_encodings(content: bytes) -> tuple[str, ...]:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return (encoding,)
    if b"\0" in content[:2]:  # the other half of an ASCII character in UTF-16
        return ("utf-16-be" if content[0] == 0 else "utf-16-le",)
    return ("utf-8", "cp1252")
