"""From what a referee returns or prints to the points of the side that moved first."""

import math
import re
from collections.abc import Mapping
from typing import Any

from experiments.core.problem import SCORE, TOTAL, Sums
from experiments.problems.own.reading import Reading, number_of
from experiments.problems.own.scores import last_match, last_object, plain
from tetrisai.errors import InputError, RunError, shorten

_RESULTS = {"1-0": 1.0, "1/2-1/2": 0.5, "1\u20442-1\u20442": 0.5, "0-1": 0.0}  # as PGN has them
_EXPECTED = "the first side's points (1, 0.5 or 0), or 1-0, 1/2-1/2 or 0-1"
_RESULT = re.compile(rf"(?<![^\s\"])({'|'.join(_RESULTS)})(?![^\s\"])")
# A referee prints many a 0 and 1 that is no result, so a number must stand alone.
_NUMBER = re.compile(r"(?:(?:result|score|points)[\s:=]*)?([-+]?\d*\.?\d+(?:e[-+]?\d+)?)\.?", re.I)


class Result(Reading):
    def of_output(self, output: str, seconds: float = 0.0) -> Sums:
        if not self.source and (entries := last_object(output)):
            return self.of_result(entries, "printed")
        *_, line = "", *plain(output).strip("\ufeff \t\r\n").splitlines()
        if self.source:
            if not (found := last_match(self.source, output)):
                raise InputError(f"printed nothing like {self.source!r}")
            line = found["figure"]
        if (points := _points_in(line)) is None:
            remedy = "; `score` can pick it from another line" * (not self.source)
            raise InputError(f"ended with {shorten(line)!r}, and not with {_EXPECTED}{remedy}")
        return self.of_result(points, "printed")

    def of_result(self, result: Any, telling: str) -> Sums:
        given = result.get(SCORE) if isinstance(result, Mapping) else result
        points = number_of(_points_in(plain(given)) if isinstance(given, str) else given)
        if points in _RESULTS.values():
            return {TOTAL: points}
        if math.isnan(points):
            raise InputError(f"{telling} {shorten(repr(result))}, and not {_EXPECTED}")
        # Were a loss of -1 a failure, only wins and draws would count.
        raise RunError(f"the referee gave {points:g} for a game; expected {_EXPECTED}")


def _points_in(line: str) -> float | None:
    if number := _NUMBER.fullmatch(line.strip()):
        return float(number[1])
    results = {*_RESULT.findall(re.sub(r"(?<=\d) - (?=\d)", "-", line))}
    return _RESULTS[results.pop()] if len(results) == 1 else None
