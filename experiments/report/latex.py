"""A table as a `tabular` that needs no package, and whose numbers align."""

import math
import re
from collections.abc import Iterator, Sequence

from experiments.core import formatting
from experiments.presentation.cells import FLAG, Cell, Table
from tetrisai.inputs import printable

_ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": "$<$",
        ">": "$>$",
        "|": "$|$",
        "-": "$-$",
        "[": "{[}",  # or it would be taken for an option of the \\ before it
        "*": "{*}",
        "–": "--",
        "×": r"$\times$",
        "†": r"$\dagger$",
        "∞": r"$\infty$",
    }
)
_MOST_DECIMALS = 8


def as_latex(table: Table) -> str:
    """Its caption stands above it, as a comment."""
    columns, sides = list[list[str]](), ""
    for heading in table.headings:
        own = list(_columns(heading, [row[heading] for row in table.rows]))
        columns += own
        sides += ("l" if table.has_words(heading) else "r") * len(own)
    headings, *rows = (
        " & ".join(map(_escaped, row)) + r" \\" for row in zip(*columns, strict=True)
    )
    begin, rule = rf"\begin{{tabular}}{{{sides}}}", r"\hline"
    lines = [f"% {printable(table.note)}", begin, rule, headings, rule, *rows, rule]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _columns(heading: str, cells: Sequence[Cell]) -> Iterator[list[str]]:
    """The ends of intervals get columns of their own. All have one unit, and as many decimals."""
    if not (known := [each.figures for each in cells if each.figures]):
        yield [heading, *map(str, cells)]
        return
    sizes = [max((abs(x) for x in each if math.isfinite(x)), default=0) for each in known]
    scale, word = _unit(min(filter(None, sizes), default=1), max(sizes) or 1)
    decimals = min(
        max(_decimals(*each, scale) for each in zip(known, sizes, strict=True)), _MOST_DECIMALS
    )
    has_intervals = not all(map(_is_exact, known))
    headings = [f"{heading}, {word}" if word else heading, *["low", "high"] * has_intervals]
    for place, name in enumerate(headings):
        yield [name, *(_number(each, place, scale, decimals) for each in cells)]


def _unit(least: float, most: float) -> tuple[float, str]:
    for scale, word in formatting.LARGE:
        if most >= scale and least >= scale / 100:
            return scale, f"{word}s"
    tiny = 10.0 ** math.floor(math.log10(most))
    return (tiny, f"× {tiny:g}") if most < 1e-3 else (1, "")


def _decimals(figures: Sequence[float], size: float, scale: float) -> int:
    """As many as its interval warrants."""
    if not size or (_is_exact(figures) and figures[0] % 1 == 0 and scale == 1):
        return 0
    digits = 3 if _is_exact(figures) else formatting.digits_for(size, *figures[1:])
    return max(digits - 1 - math.floor(math.log10(size / scale)), 0)


def _is_exact(figures: Sequence[float]) -> bool:
    return all(math.isclose(each, figures[0], rel_tol=1e-12) for each in figures)


def _number(cell: Cell, place: int, scale: float, decimals: int) -> str:
    figure = cell.figures[place] / scale if cell.figures else math.nan
    if math.isfinite(figure):
        if abs(figure) >= 1e4 and not _is_exact(cell.figures):  # whose last digits mean nothing
            digits = formatting.digits_for(figure * scale, *cell.figures[1:])
            figure = float(f"{figure:.{digits + 1}g}")
        return f"{figure:z,.{decimals}f}"
    return FLAG if cell.tone == "withheld" and not place else formatting.number(figure)


def _escaped(text: str) -> str:
    """A hyphen within a name is no minus sign."""
    return re.sub(r"(?<=\w)\$-\$", "-", printable(text).translate(_ESCAPES))
