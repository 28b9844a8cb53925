"""Where a piece locks."""

from typing import NamedTuple

from tetrisai.guideline.rules import Cells


class Placement(NamedTuple):
    """Facings that cover the same cells are one placement. Another spin makes another."""

    piece: str
    cells: Cells  # in order, and before any row is cleared
    spin: str  # "none", "mini" or "full"
