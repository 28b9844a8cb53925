"""What to tell users of an error in their own code."""

import os
import re
import traceback
from pathlib import Path

from tetrisai.errors import InputError
from tetrisai.usercode.files import original_of
from tetrisai.usercode.sources import OUR_PACKAGES, is_own_file

_SHOWN_LINES, _SHOWN_CHARACTERS = 12, 1500
_PART_OF_A_WORD = r"[^\s\"',]*"  # is dropped at a cut, since half of a secret could not be masked
_OURS = tuple(f"{Path(__file__).parents[2] / package}{os.sep}" for package in OUR_PACKAGES)
# Python's account of a crash ends with these lines, which would push the user's own out of sight.
_CLUTTER = (*(f'  File "{folder}' for folder in _OURS), '  File "<string>"', "Extension modules:")


def explained(error: BaseException) -> str:
    """The error, and under it the user's part of its traceback."""
    if isinstance(error, InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(_OURS)]
    for frame in theirs:  # a worker may have a copy in another folder
        frame.filename = Path(frame.filename).name
    what = "".join(traceback.format_exception_only(error)).strip()
    if len(what) > _SHOWN_CHARACTERS:
        what = re.sub(_PART_OF_A_WORD + "$", "", what[:_SHOWN_CHARACTERS])
    return f"{what}\n  {end_of(''.join(traceback.format_list(theirs)))}".strip()


def blamed(error: BaseException, place: str, function: object = None) -> InputError:
    """The error in one line, after the last of the user's lines that it passed.

    If it passed none, the first line of `function` stands in, or else `place`.
    """
    if start := getattr(function, "__code__", None):
        place = f"{start.co_filename}:{start.co_firstlineno}"
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_own_file(frame.f_code.co_filename):
            place = f"{frame.f_code.co_filename}:{line}"
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return InputError(f"{original_of(place)}: {kind}{error}")


def end_of(output: str, most: int = _SHOWN_CHARACTERS) -> str:
    """As much of some output as a message should show."""
    lines = [line for line in output.strip().splitlines() if not line.startswith(_CLUTTER)]
    end = "\n".join(lines[-_SHOWN_LINES:]).rstrip()
    return end if len(end) <= most else re.sub("^" + _PART_OF_A_WORD, "", end[-most:])
