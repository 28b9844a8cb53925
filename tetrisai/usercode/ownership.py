"""Tells a user's files from those of Python, of installed packages and of this one."""

import site
import sysconfig
from functools import cache
from pathlib import Path

_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)


@cache
def is_own_file(file: str | Path) -> bool:
    """A notebook's cell counts as one, but not code that was made from a string."""
    if str(file).startswith(("<string>", "<frozen")) or "site-packages" in Path(file).parts:
        return False
    return not any(Path(file).absolute().is_relative_to(folder) for folder in _LIBRARIES)
