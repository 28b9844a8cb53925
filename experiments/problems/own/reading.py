"""From what one call returns or prints to its sums: that of the tuned score, and of any others."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from experiments.core.problem import LARGEST_SCORE, NAMED, SCORE, TOTAL, Sums
from experiments.core.processes import KEPT_OUTPUT
from experiments.problems.own.scores import last_match, last_number, last_object, picked_number
from experiments.problems.own.settings import CPU_SECONDS, NO_SCORE
from tetrisai.errors import InputError, shorten

_MOST_OTHERS = 32  # that decide nothing: each is a column of every block


class Reading(NamedTuple):
    tuned: str
    required: tuple[str, ...]
    source: str = ""  # of a command's score: a pattern, or its time
    exit_codes: tuple[int, ...] = (0,)

    @property
    def is_timed(self) -> bool:
        return self.source == CPU_SECONDS

    def telling_part(self, chunks: Iterable[bytes]) -> str:
        """The end of the output, behind the last match of the pattern before that."""
        earlier, output = "", b""
        for chunk in chunks:
            if len(output := output + chunk) > KEPT_OUTPUT:
                if self.source and not self.is_timed:
                    found = last_match(self.source, output.decode(errors="replace"))
                    earlier = found[0] if found else earlier
                # It is cut so as to leave no fragment.
                output = re.sub(rb"^\S*", b"", output[-KEPT_OUTPUT:]) or output[-KEPT_OUTPUT:]
        return f"{earlier}\n" * bool(earlier) + output.decode(errors="replace")

    def of_output(self, output: str, seconds: float = math.nan) -> Sums:
        """Unless a score is known by its source or its name, it is the last number."""
        found = last_object(output)
        if self.source:
            score = seconds if self.is_timed else picked_number(self.source, output)
            found = {**(found or {}), self.tuned: score}
        elif self.tuned == SCORE and SCORE not in (found or {}):
            found = {**(found or {}), SCORE: last_number(output)}
        if found is None:
            raise InputError(f"printed no JSON object with '{self.tuned}' on its last line")
        return self.of_result(found, "printed")

    def of_result(self, result: Any, telling: str) -> Sums:
        """Entries that are no numbers are passed over, unless they are needed."""
        given = {str(k): v for k, v in result.items()} if isinstance(result, Mapping) else {}
        if not given or (len(given) == 1 and self.tuned == SCORE and not self.required):
            given = {SCORE: next(iter(given.values()), result)}
        numbers = {name: number_of(value) for name, value in given.items()}
        for name in (self.tuned, *self.required):
            if name not in given:
                found = shorten(", ".join(given)) if isinstance(result, Mapping) else "one number"
                remedy = "; say which to tune with `metric`" * (name == SCORE)
                raise InputError(f"{telling} no '{name}', but {found}{remedy}")
            if math.isnan(numbers[name]):
                which = f" for '{name}'" * (len(given) > 1)
                raise InputError(f"{telling} {shorten(repr(given[name]))}{which}, {NO_SCORE}")
        others = (name for name, number in numbers.items() if not math.isnan(number))
        kept = dict.fromkeys([*self.required, *islice(others, _MOST_OTHERS)])
        return {TOTAL: numbers[self.tuned]} | {
            NAMED + name: numbers[name] for name in kept if name != self.tuned
        }


def number_of(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError, RuntimeError):  # the last from a tensor
        if not isinstance(value, str | bytes) and abs(float(value)) <= LARGEST_SCORE:
            return float(value)
    return math.nan
