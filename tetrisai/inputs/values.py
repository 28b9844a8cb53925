"""Numbers, switches, times, board sizes and paths, from text or from Python values."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import NamedTuple

from tetrisai.errors import DASHES, InputError, KeyPath, shorten

_LARGEST_INTEGER = 2**63 - 1

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII)
_UNDERSCORE = re.compile(r"(?<=\d)_(?=\d)")
# For whole numbers only: in a list of weights, [100 200] is more likely to lack a comma.
_GROUPED_DIGITS = re.compile(r"\d{1,3}([ '’]\d{3})+")
_DURATION_PART = r"(\d+(?:\.\d+)?) ?(days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s) ?"
_FUNCTION = re.compile(r"(.+\.py)\s*(?::+\s*(\w+)(?:\(\))?)?", re.IGNORECASE)
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0"), False),
}


def as_number(value: object, key: KeyPath = ()) -> float:
    """A finite number, however it is spelt: `-.5`, `1e-3`, `4_000`, `−1`."""
    number = float(_as_decimal(value, "a number", key))
    if not math.isfinite(number):
        raise InputError(f"{describe(value)} is too large a number", key)
    return number + 0.0  # -0.0 would hash as a different weight


def as_integer(value: object, key: KeyPath = ()) -> int:
    """A whole number that fits in 64 bits. `1.5e6` and `4 000` are such, and `010` is ten."""
    if _GROUPED_DIGITS.fullmatch(text := _plain(value)):
        value = re.sub(r"\D", "", text)
    number = _as_decimal(value, "a whole number", key)
    if number.copy_abs() > _LARGEST_INTEGER:
        raise InputError(f"{describe(value)} is too large; the limit is 2^63 - 1", key)
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):  # a thousand, in much of Europe
        raise InputError(f"{describe(value)} is ambiguous; write it without the dot", key)
    if number != number.to_integral_value():
        raise InputError(f"expected a whole number, not {describe(value)}", key)
    return int(number)


def as_count(value: object, name: str, least: int, most: int = _LARGEST_INTEGER) -> int:
    """A whole number within limits, for the setting of that name."""
    if not least <= (number := as_integer(value, (name,))) <= most:
        limits = f"at least {least}" if most == _LARGEST_INTEGER else f"from {least} to {most:,}"
        raise InputError(f"{name} must be {limits}, not {number:,}", (name,))
    return number


def as_boolean(value: object, key: KeyPath = ()) -> bool:
    """True or false, also spelt yes or no, on or off, 1 or 0."""
    if (word := _plain(value)) in _BOOLEANS:
        return _BOOLEANS[word]
    raise InputError(f"expected true or false, not {describe(value)}", key)


def as_number_or_switch(value: object, key: KeyPath = ()) -> float | bool:
    """As it is written: `1` is a number, and `on` is a switch."""
    word = _plain(value)
    return _BOOLEANS[word] if word in _BOOLEANS and word.isalpha() else as_number(value, key)


def as_weights(
    entries: Iterable[tuple[KeyPath, object]],
    name_of: Callable[[str, KeyPath], str],
    limit: float = math.inf,
    read: Callable[[object, KeyPath], float] = as_number,
) -> dict[str, float]:
    """Numbers by their proper names. An entry has the keys that lead to it, and its value."""
    weights: dict[str, float] = {}
    for place, value in entries:
        key = ("weights", *place)
        if (name := name_of("_".join(map(str, place)), key)) in weights:
            raise InputError(f"the weight '{name}' is repeated, in another spelling", key)
        weights[name] = float(read(value, key))
        if abs(weights[name]) > limit:
            raise InputError(f"'{name}' must lie within ±{limit:,.0f}, not {value}", key)
    return weights


def as_board_size(value: object, key: KeyPath = ()) -> tuple[int, int]:
    """Width and height, from `10x20`, `10 X 20`, `10×20`, `[10, 20]` or a mapping of the two."""
    sides: list[object] = []
    if isinstance(value, str):
        sides = [*re.split(r"[x×*,]|by", _plain(value).strip("()[]"))]
    elif isinstance(value, list | tuple):
        sides = [*value]
    elif isinstance(value, Mapping) and len(value) == 2:
        named = {_plain(name): side for name, side in value.items()}
        sides = [named.get("width"), named.get("height")]
    try:
        width, height = map(as_integer, sides)
    except ValueError:
        message = f"expected a width and a height, such as 10x20, not {describe(value)}"
        raise InputError(message, key) from None
    return width, height


def as_duration(value: object, key: KeyPath = ()) -> float:
    """Seconds, from `90` (seconds), `8h`, `1h 30min`, or Slurm's `1:30:00` and `2-12:00:00`."""
    text, seconds = _plain(value), 0.0
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)", text):
        text = "{}d{}h{}m{}s".format(*clock.groups("0"))
    if _NUMBER.fullmatch(text):
        seconds = as_number(text, key)
    elif re.fullmatch(f"({_DURATION_PART})+", text):
        parts = re.findall(_DURATION_PART, text)
        seconds = sum(as_number(amount, key) * _SECONDS[unit[0]] for amount, unit in parts)
    if seconds <= 0:
        examples = "90s, 45m, 8h, 1h30m or 1:30:00"
        raise InputError(f"expected a time such as {examples}, not {describe(value)}", key)
    return seconds


class FunctionReference(NamedTuple):
    file: str
    name: str | None


def as_path(value: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """A path from `folder`, with `~` expanded. As in a shell, `~name` stays if it is no user."""
    text = os.fspath(value)
    if "\\" in text and not os.path.exists(folder / text):  # noqa: PTH110 (Path's may raise)
        text = text.replace("\\", "/")  # it was written on Windows
    return folder / os.path.expanduser(text)  # noqa: PTH111 (Path's may raise)


def function_reference(text: str) -> FunctionReference | None:
    """What `mine.py`, `mine.py:evaluate` or `mine.py::evaluate()` names. None for other text."""
    found = _FUNCTION.fullmatch(text.strip())
    return FunctionReference(found[1], found[2]) if found else None


def describe(value: object) -> str:
    """A value as an error message quotes it: short, whatever its size."""
    if value is None:
        return "an empty value"
    if isinstance(value, Mapping):
        return f"a mapping of {len(value):,}"
    if isinstance(value, list | tuple):
        return f"a list of {len(value):,}"
    return repr(shorten(str(value)))


def _as_decimal(value: object, expected: str, key: KeyPath) -> Decimal:
    """Exact, so that a large seed keeps its last digits."""
    text = _UNDERSCORE.sub("", _plain(value))
    if _NUMBER.fullmatch(text):
        try:
            return Decimal(text)
        except InvalidOperation:
            raise InputError(f"the exponent of {describe(value)} is too large", key) from None
    hint = ""
    if re.fullmatch(r"[-+]?[\d.]+,[\d,.]+", text):
        hint = ": a comma is ambiguous, so write 1_000_000 for thousands and 0.5 for decimals"
    elif re.fullmatch(r"[\d.]+ ?(k|m|g|b|thousand|million|billion)", text):
        hint = ": write a large number as 4_000_000 or 4e6"
    elif re.fullmatch(r"([-+\d.]+[,;]? )+[-+\d.]+", text):
        hint = ": write a list as [1, 2, 3], and one number without spaces"
    raise InputError(f"expected {expected}, not {describe(value)}{hint}", key)


def _plain(value: object) -> str:
    """A scalar in lower case, with the ASCII forms of its spaces and minus signs."""
    return " ".join(str(value).translate(DASHES).casefold().split())
