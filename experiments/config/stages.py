"""Plans a search and those that follow it, each with its own `measure` if it has one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from experiments.config.plan import Plan
from experiments.core.problem import Problem
from experiments.core.sections import Measure, entry, match_keys
from experiments.search.settings import Search, parse_search
from tetrisai.errors import InputError, KeyPath, spelling_of, under

MOST_BLOCKS = 10_000_000  # for one candidate
LARGEST_BLOCK = 1_000_000_000


def plan_stages(
    seed: int, make_problem: Callable[[Measure], Problem], measure: Measure, section: object
) -> Plan:
    """The plan of a config's `search` section, which leads on to those of its stages."""
    problem = make_problem(measure)
    _check_blocks(measure, problem)

    def plan(search: Search | None, own: object, key: KeyPath, before: Plan | None) -> Plan:
        with _within(key):
            changed, variant = measure, problem
            if own is not None:
                with under("measure"):
                    changed = measure.parse(measure.given() | match_keys(own, measure.key_names()))
                variant = make_problem(changed)
                _check_blocks(changed, variant)
            is_same = variant.metric == problem.metric and changed.require == measure.require
            if not is_same or variant.game != problem.game:
                reason = "a stage may change how scores are measured, but not which, or the limits"
                raise InputError(reason, ("measure",))
            stage = Plan(seed, variant, changed, search, before)
        if search and search.then:
            below = (*key, "then")
            rest = {k: value for k, value in search.then.items() if spelling_of(k) != "measure"}
            if (later := parse_search(rest, below)) is None:
                raise InputError("a stage needs a method or its parameters", below)
            stage.then = plan(later, entry(search.then, "measure"), below, stage)
        return stage

    first = plan(parse_search(section), None, ("search",), None)
    if first.then and any(axis.name == "search" for stage in first.stages for axis in stage.axes):
        reason = "rename the weight 'search': the results of stages have a column of that name"
        raise InputError(reason, ("search", "then"))
    return first


@contextmanager
def _within(stage: KeyPath) -> Iterator[None]:
    """Move the key of an `InputError` from the config's own sections to those of a later stage."""
    try:
        yield
    except InputError as error:
        places: dict[KeyPath, KeyPath] = (
            {("search",): stage, ("measure",): (*stage, "measure")} if len(stage) > 1 else {}
        )
        section, rest = error.key[:1], error.key[1:]
        raise InputError(str(error), (*places.get(section, section), *rest)) from None


def _check_blocks(measure: Measure, problem: Problem) -> None:
    """A run can be paused only between blocks, and it keeps a row for each of them in memory."""
    keys = {name: ("measure", measure.key_of(name)) for name in type(measure).model_fields}
    size = f"{problem.block_size:,} {problem.unit}"
    if problem.block_size > LARGEST_BLOCK:
        raise InputError(f"expected at most {LARGEST_BLOCK:,}, not {size}", keys["block_size"])
    for budget in ("budget", "confirm_budget"):
        if (getattr(measure, budget) or 0) > MOST_BLOCKS * problem.block_size:
            limit = f"the limit of {MOST_BLOCKS:,} blocks of {size} for one candidate"
            raise InputError(f"this passes {limit}; raise {keys['block_size'][1]}", keys[budget])
