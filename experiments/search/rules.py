"""What a space says beyond its ranges: when a parameter counts, and what must never be played."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiments.core import formatting
from experiments.core.problem import Candidate, Problem, Value
from experiments.core.sections import Bounds
from experiments.search.axes import Axis
from experiments.search.parameters import Condition, Span
from experiments.search.resolving import matches
from experiments.search.settings import ParameterSearch
from tetrisai.errors import InputError, under
from tetrisai.inputs import as_boolean, function_reference
from tetrisai.usercode.code import Code
from tetrisai.usercode.errors import explained
from tetrisai.usercode.files import Files

Allowed = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Rules:
    """`resting` has the value of each weight in `when`, for as long as its conditions fail."""

    when: Mapping[str, Mapping[str, Condition]] = field(default_factory=dict)
    resting: Mapping[str, Value] = field(default_factory=dict)
    allowed: Allowed | None = None

    def __bool__(self) -> bool:
        return bool(self.when or self.allowed)

    @property
    def key(self) -> list[str]:
        """What the conditions add to the names of stored draws; nothing if there are none."""
        return [
            f"{name} {other} {each.plain() if isinstance(each, Bounds) else each}"
            for name, conditions in self.when.items()
            for other, each in conditions.items()
        ]

    def above(self, name: str) -> list[str]:
        """All that a weight depends on."""
        found = list(self.when[name])
        for each in found:  # which grows
            found += [key for key in self.when.get(each, ()) if key not in found]
        return found

    def idle(self, candidate: Candidate) -> set[str]:
        """The weights that do not count. One that depends on such a weight does not either."""
        if not self.when:
            return set()
        values = {**candidate.settings, **candidate.labels, **candidate.weights}

        def counts(name: str) -> bool:
            conditions = self.when.get(name, {}).items()
            return all(counts(key) and _holds(each, values.get(key)) for key, each in conditions)

        return {name for name in self.when if not counts(name)}

    def settled(self, problem: Problem, candidate: Candidate) -> Candidate:
        """So that those which differ only in idle weights are one candidate."""
        resting = {n: self.resting[n] for n in self.idle(candidate) if n in candidate.weights}
        return problem.with_weights(candidate, resting) if resting else candidate

    def allows(self, candidate: Candidate) -> bool:
        try:
            return not self.allowed or _as_answer(self.allowed(dict(candidate.weights)))
        except Exception as error:
            raise InputError(f"`allowed` failed: {explained(error)}") from None


def rules_of(
    search: ParameterSearch, problem: Problem, axes: Sequence[Axis], earlier: Rules
) -> Rules:
    """A stage keeps the `earlier` rules that it does not replace."""
    when, resting, allowed = dict(earlier.when), dict(earlier.resting), search.allowed
    for pattern, span in search.parameters.items():
        if not (given := isinstance(span, Span) and span.when):
            continue
        with under("search", "parameters", pattern, "when"):
            checked = dict(_checked(name, each, problem, axes) for name, each in given.items())
            for parameter in matches(pattern, problem):
                if parameter.setting:
                    raise InputError("only a weight can have a condition")
                when[parameter.name] = checked
                resting.setdefault(parameter.name, parameter.value)
                if parameter.name in Rules(when).above(parameter.name):
                    raise InputError(f"these conditions make {parameter.name} depend on itself")
    with under("search", "allowed"):
        function = _loaded(allowed) if isinstance(allowed, str) else allowed
        rules = Rules(when, resting, function or earlier.allowed)
        if not rules.allows(problem.baseline):
            raise InputError("this forbids the baseline; give the baseline weights that it allows")
    return rules


def _checked(
    given: str, condition: Condition, problem: Problem, axes: Sequence[Axis]
) -> tuple[str, Condition]:
    with under(given):
        parameter, *_ = matches(given, problem)
        if isinstance(condition, Bounds):
            return parameter.name, condition
        if isinstance(parameter.value, bool):
            condition = [as_boolean(value) for value in condition]
        listed = next((axis.listed for axis in axes if axis.name == parameter.name), ())
        known = [*listed, parameter.value]
        if strays := [value for value in condition if listed and value not in known]:
            choices = ", ".join(formatting.at_most(12, [*map(formatting.weight, listed)]))
            raise InputError(f"{parameter.name} is never {strays[0]!r}, but one of {choices}")
    return parameter.name, condition


def _holds(condition: Condition, value: Any) -> bool:
    if not isinstance(condition, Bounds):
        return value in condition
    if not isinstance(value, int | float):
        return False
    return (condition.min is None or value >= condition.min) and (
        condition.max is None or value <= condition.max
    )


def _as_answer(result: object) -> bool:
    if result is None:  # as from a function that returns only False
        raise InputError("it must return True or False, not None")
    return bool(result)


def _loaded(given: str) -> Allowed:
    """This runs its file."""
    if not (reference := function_reference(given)):
        raise InputError(f"expected a function such as rules.py:allowed, not {given!r}")
    path = Path(reference.file)
    code = Code.in_file(path.name, reference.name or "allowed", Files.read(path.parent, []))
    try:
        function: Allowed = code.load()[0]
    except (Exception, SystemExit) as error:
        raise InputError(f"{path.name}: {explained(error)}") from None
    return function
