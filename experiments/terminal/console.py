"""The look that the command's tables share."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tetrisai.inputs import printable

_WIDTH_OF_A_FILE = 1000  # so that no row is folded


def output() -> Console:
    """Standard output, on which strings are plain text."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal and not console.is_jupyter:
        console.width = _WIDTH_OF_A_FILE
    return console


def table(*, left: Sequence[str], headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Figures to the right, and the columns named in `left` to the left. Nothing is cut off."""
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        drawn.add_column(
            Text(header), justify="left" if header in left else "right", overflow="fold"
        )
    for row in rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    return drawn


def say(console: Console, text: str = "", style: str = "") -> None:
    """A paragraph, left for the terminal to fold so that a path in it can be copied whole."""
    console.print(Text(printable(text), style), soft_wrap=True)
