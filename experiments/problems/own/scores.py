"""Reads a command's score, by a pattern or as its last number, unless that is in doubt."""

import json
import re
import unicodedata
from contextlib import suppress
from functools import cache

from experiments.core.problem import LARGEST_SCORE
from experiments.problems.own.settings import NO_SCORE
from tetrisai.errors import DASHES, InputError
from tetrisai.usercode.errors import end_of

_SHOWN_CHARACTERS = 120
# A terminal's control sequences, by ECMA-48: strings such as titles, CSI, and the short ones.
_UNSEEN = re.compile(
    r"\x1b[\]PX^_k][^\x07\x1b]*(\x07|\x1b\\)?|(\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]|\0"
)
# What R puts before a value, and PyTorch after it.
_WRAPPING = re.compile(r"^\[\d+\](?= )|,\s*(device='[^']*'|grad_fn=<[^>]*>|dtype=[\w.]+)")
_GROUPING = re.compile(r"(?<=\d)[\u00a0\u2009\u202f’\u066c](?=\d)")  # of thousands
# All that hangs together with a digit, such as 1.234,5 or 3/4 or 0.5 ± 0.1. A word is no number.
_FIGURE = re.compile(
    r"""(?<![a-z\d_.]) [-+]? (?: inf(?:inity|\d*)\b | ∞ | \.?\d (?:
        [a-z\d_] | \.[a-z\d_#] | [-+,:'^*\u066b\u2044]+\.?\d
        | \ ?(?:[/×±]|\+/?-)\ ?\d | \ (?:x\ 10\^|(?:out\ )?of\ )(?=[-\d])
        | \ (?:thousand|million|billion)\b
    )* )""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER = r"[-+]?(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:[edf][-+]?\d+)?"  # d is Fortran's, and f is Julia's
_UNIT = r"(?![ekmgbtij]$)[a-z]*"  # but not one that multiplies, as in 1.5k
_LAST_OF_ROW = re.compile(rf"(?:{_NUMBER},)*({_NUMBER}){_UNIT}", re.IGNORECASE)
# A comma that may be a decimal one, or stand between thousands. It may also part two numbers.
_DOUBTFUL_COMMA = re.compile(
    r"[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+),\d+(e[-+]?\d+)?|\d{1,3}(,\d{2,3})*,\d{3}(\.\d*)?)[a-z]*",
    re.IGNORECASE,
)
# Lines that end in a number which is part of a name, counts the work, or is a group of thousands.
_DOUBTFUL_END = re.compile(
    r"""( (?<=[a-z])(?<![\d.][edf])[-/\\^][\d.]+[a-z]*
    | (?<!per\ )(?<![\w/])(cuda|epoch|iteration|seed|numeric)\W+\d+
    | ([=:]\s*-?\d{1,3}|^\s*-?\d{1,3}\ \d{3})(\ \d{3})+(\.\d+)? | \d\ 0\d\d(\.\d+)? )$""",
    re.IGNORECASE | re.VERBOSE,
)
# What shows, after the last number, that a score was due and did not come.
_MISSING = re.compile(
    r"""\b(none|null|nil|nothing(?!\ \w)|undefined|missing|na|n/a|na_real_|nan\d*)\b
    | [=:]\s*($|[,;}]|[-?*]+\s*$) | ^\s*(error|fatal|failed|traceback)\b
    | \b(diverged|timed\ out)\b | [=:]\s*(error|fail|timeout)
    | (?<![a-z])(score|loss|result|reward|fitness|cost|accuracy|value)(["']?\s*[=:]|\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_FIGURE = r"-?\b(?:nan|none|null|n/a)\b"
_ALL_IS_WELL = re.compile(r"\b(error|warning)s?\W+(none|null)\b", re.IGNORECASE)


def last_object(output: str) -> dict[str, object] | None:
    """The JSON object on the last line, if there is one."""
    *_, line = "", *_UNSEEN.sub("", output).strip("\ufeff \t\r\n").splitlines()
    with suppress(ValueError, RecursionError):
        return found if isinstance(found := json.loads(line), dict) else None
    return None


def last_match(pattern: str, output: str) -> re.Match[str] | None:
    *_, found = None, *_compiled(pattern).finditer(plain(output))
    return found


def picked_number(pattern: str, output: str) -> float:
    """That which stands in place of `{}`, in the pattern's last match."""
    if not (found := last_match(pattern, output)):
        *_, last = "", *output.strip().splitlines()
        instead = f", and ended with {_quoted(last)}" * bool(last)
        raise InputError(f"printed nothing like {pattern!r}{instead}")
    figure = found["figure"]
    if re.match(r"[-+]?\d*\.\d+,\d*\.", figure):  # the first of a row
        figure = figure.partition(",")[0]
    if "," in figure or not _LAST_OF_ROW.fullmatch(figure):
        raise InputError(f"printed {_quoted(found[0])}, where a plain number was expected")
    return _read(figure, figure, found[0])


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Any spaces match any others, and a word matches only as a whole."""
    before, after = (
        r"\s+".join(map(re.escape, plain(side).split())) for side in pattern.split("{}")
    )
    start = r"(?<![\w-])" * bool(re.match(r"\w", before))
    figure = rf"(?P<figure>(?ix:{_FIGURE.pattern}|{_NO_FIGURE}))"
    ending = rf"[ \t]*{after}" + r"\b" * bool(re.search(r"\w$", pattern.strip())) if after else ""
    return re.compile(start + (rf"{before}\s*" if before else "") + figure + ending)


def plain(output: str) -> str:
    text = _GROUPING.sub("'", _UNSEEN.sub("", output))
    return re.sub(r"\.\.+", " ", unicodedata.normalize("NFKC", text).translate(DASHES))


def last_number(output: str) -> float:
    lines = [line for line in plain(output).splitlines() if line.strip()]
    lacking = None  # the last line that should have had a score, if it comes after the last number
    for line in reversed(lines):
        bare = _WRAPPING.sub("", line)
        *_, figure = None, *_FIGURE.finditer(bare)
        if _MISSING.search(_ALL_IS_WELL.sub("", bare[figure.end() if figure else 0 :])):
            lacking = lacking or line
        if figure and not lacking:
            return _read(figure[0], bare[: figure.end()], line)
        if figure:
            break
    last = lacking or (lines[-1] if lines else "")
    raise InputError("printed no number" + (f" as its score, but {_quoted(last)}" if last else ""))


def _read(figure: str, up_to_it: str, line: str) -> float:
    number = _LAST_OF_ROW.fullmatch(figure)
    if not number or _DOUBTFUL_COMMA.fullmatch(figure) or _DOUBTFUL_END.search(up_to_it):
        raise InputError(
            f"printed {_quoted(line)}, whose last number is not clearly the score; "
            "end the output with a plain number, such as 1234.5"
        )
    score = float(re.sub("[df]", "e", number[1].lower().replace("_", "")))
    if not abs(score) <= LARGEST_SCORE:
        raise InputError(f"printed {_quoted(line)}, {NO_SCORE}")
    return score


def _quoted(line: str) -> str:
    return repr(end_of(line, _SHOWN_CHARACTERS))
