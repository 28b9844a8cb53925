"""How figures are written for people: the same in the terminal, the verdict and the report."""

import json
import math
import re

from experiments.core.problem import Value

MISSING = "–"

LARGE = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
_DURATIONS = ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s"))


def number(
    value: float | None, digits: int = 3, *, signed: bool = False, in_words: bool = True
) -> str:
    """A measured figure, to `digits` significant digits: 0.0123, 45.6, 4,560, 4.56 million."""
    if value is None or math.isnan(value):
        return MISSING
    sign = "-" if value < 0 else "+" if signed and value > 0 else ""
    if math.isinf(value):
        return f"{sign}∞"
    size = float(f"{abs(value):.{digits}g}")
    if size == 0:
        return "0"
    if not 1e-4 <= size < 1e15:
        return f"{sign}{size:.{digits - 1}e}"
    scale, word = next((large for large in LARGE if in_words and size >= large[0]), (1, ""))
    decimals = max(digits - 1 - math.floor(math.log10(size / scale)), 0)
    return f"{sign}{size / scale:,.{decimals}f} {word}".rstrip()


def exact(value: float, *, signed: bool = False) -> str:
    """A figure that has no error: 3,985, 21.25."""
    return f"{value:{'+' if signed and value else ''},.10g}"


def digits_for(value: float, low: float, high: float) -> int:
    """Enough significant digits to tell the ends of an interval apart, and at least three."""
    if not (0 < high - low < math.inf and 0 < abs(value) < math.inf):
        return 3
    needed = math.floor(math.log10(abs(value))) - math.floor(math.log10(high - low)) + 2
    return min(max(needed, 3), 7)


def score(value: float, low: float, high: float) -> str:
    """A score, as precisely as its interval warrants. Of an infinite or withheld one, bounds."""
    if math.isnan(value) and not math.isnan(low):
        return bounds(low, high)
    if value == math.inf and math.isfinite(low):
        return f"> {number(low)}"
    return exact(value) if low == high else number(value, digits_for(value, low, high))


def bounds(low: float, high: float, *, signed: bool = False) -> str:
    """All that is known of a score, or of a `signed` gain, that has no estimate."""
    if math.isfinite(low) and math.isfinite(high):
        return f"between {interval(low, high, signed=signed).replace(' to ', ' and ')}"
    if math.isfinite(low) and (low or signed):
        return f"at least {number(low, signed=signed)}"
    return f"at most {number(high, signed=signed)}" if math.isfinite(high) else "unknown"


def interval(low: float | None, high: float | None, *, signed: bool = False) -> str:
    """4.12 to 5.03 million, -0.12 to +0.40, 1,200 to ∞, -674 to +3,680,000."""
    if low is None or high is None or math.isnan(low) or math.isnan(high):
        return MISSING
    if math.isclose(low, high, rel_tol=1e-12):
        return "exact"
    digits = digits_for(max(abs(low), abs(high)), low, high)
    start, end = (number(bound, digits, signed=signed) for bound in (low, high))
    # A small end beside one in millions would be read as millions too.
    if (" " in start) != (" " in end) and all(0 < abs(each) < math.inf for each in (low, high)):
        start, end = (number(each, digits, signed=signed, in_words=False) for each in (low, high))
    shared = " " + end.partition(" ")[2] if low > 0 else ""
    return f"{start.removesuffix(shared)} to {end}"


def elo(share: float) -> float:
    """The Elo difference that a share of points stands for."""
    if share <= 0 or share >= 1:
        return math.copysign(math.inf, share - 0.5)
    return 400 * math.log10(share / (1 - share))


def elo_text(share: float) -> str:
    difference = elo(share)
    if not math.isfinite(difference):
        return number(difference, signed=True)
    return f"{round(difference):+,}" if round(difference) else "0"


def setting(given: Value) -> str:
    """A parameter's value as a config would have it: 5, 0.43, true, flat."""
    if isinstance(given, str):  # in quotes, if it might be taken for something else
        return (
            f"'{given}'" if re.fullmatch(r"([-+.\d][-+.\de]*)?|true|false|null", given) else given
        )
    return (
        repr(float(given)).removesuffix(".0")
        if isinstance(given, float)
        else json.dumps(given, default=int)
    )


def weight(given: Value) -> str:
    """`setting`, for one that may be missing or have the long tail of a calculation."""
    if given != given:  # None is a choice like any other
        return MISSING
    return setting(float(f"{given:.10g}") if isinstance(given, float) else given)


def count(value: float, noun: str = "") -> str:
    """A number of things, exact below a million: 1 set, 12,500 games, 48.0 million pieces.

    `noun` is a plural that ends in s.
    """
    figure = f"{value:,.0f}" if abs(value) < 1e6 else number(value)
    return f"{figure} {noun.removesuffix('s') if figure == '1' else noun}".rstrip()


def at_most(most: int, items: list[str]) -> list[str]:
    """The last of a long list says how many are left out."""
    kept = items[: most - 1]
    return items if len(items) <= most else [*kept, f"and {len(items) - len(kept):,} more"]


def duration(seconds: float | None) -> str:
    """In its two largest units: 45 s, 2 min 5 s, 3 h 20 min, 2 d 4 h."""
    if seconds is None or not math.isfinite(seconds):
        return MISSING
    left, parts = round(seconds), list[str]()
    for size, unit in _DURATIONS:
        amount, left = divmod(left, size)
        if amount or parts:
            parts.append(f"{amount:,} {unit}" if amount else "")
    return " ".join(parts[:2]).rstrip() or "0 s"


def sentence(text: object) -> str:
    return str(text)[:1].upper() + str(text)[1:]


def capitalised(name: str) -> str:
    """A column's name as a heading."""
    return sentence(name.replace("_", " "))
