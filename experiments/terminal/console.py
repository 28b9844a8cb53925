"""The look that the command's tables share."""

from collections.abc import Iterator, Sequence

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from experiments.presentation.cells import Table
from tetrisai.inputs import printable

_WIDTH_OF_A_FILE = 1000  # so that no row is folded


def output() -> Console:
    """Standard output, on which strings are plain text."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal and not console.is_jupyter:
        console.width = _WIDTH_OF_A_FILE
    return console


def say(console: Console, text: str = "", style: str = "") -> None:
    """A paragraph, left for the terminal to fold so that a path in it can be copied whole."""
    console.print(Text(printable(text), style), soft_wrap=True)


def show(console: Console, table: Table, spare: Sequence[str] = ()) -> None:
    """Nothing is cut off. To fit the screen, the columns under `spare` go, in that order."""
    columns = {heading: list(_columns(table, heading)) for heading in table.headings}
    for heading in spare:
        widths = (max(map(cell_len, texts)) + 2 for each in columns.values() for texts in each)
        if sum(widths) - 2 > console.width:
            columns.pop(heading, None)
    drawn = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for heading, each in columns.items():
        for header, *_ in each:
            is_left = table.has_words(heading)
            drawn.add_column(Text(header), justify="left" if is_left else "right", overflow="fold")
    for row in zip(*(texts[1:] for each in columns.values() for texts in each), strict=True):
        drawn.add_row(*(Text(printable(text)) for text in row))
    console.print(drawn)
    if table.note:
        say(console, table.note, "dim")


def _columns(table: Table, heading: str) -> Iterator[list[str]]:
    """A terminal has no small print, so intervals stand beside their figures."""
    cells = [row[heading] for row in table.rows]
    yield [printable(heading), *(cell.text for cell in cells)]
    if any(cell.detail not in ("", "exact") for cell in cells):
        yield ["95% interval", *(cell.detail for cell in cells)]
