"""What can be run, and what a run would do."""

from itertools import islice

from rich.console import Console

from experiments.config import Experiment, ready
from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.problem import Candidate
from experiments.presentation.cells import Table, value_cell, words
from experiments.search.axes import Axis
from experiments.search.settings import Optimisation
from experiments.terminal.console import output, say, show

_MOST_CANDIDATES = 200
_MOST_CHANGES = 6


def print_ready_configs() -> None:
    configs = ready.ready_configs().items()
    rows = [{"Config": words(n), "What it does": words(ready.summary(path))} for n, path in configs]
    show(output(), Table(rows))


def print_plan(experiment: Experiment) -> None:
    """List each stage's candidates, or its optimiser's parameters."""
    console, plan = output(), experiment.plan
    say(console, f"{experiment.name}: {plan.problem.title}", "bold")
    say(console, f"Scored by {plan.problem.metric.label}. Search: {plan.description}.")
    for hint in plan.hints:
        say(console, hint, "yellow")
    for stage in plan.stages:
        say(console)
        if stage is not plan:
            say(console, "Then, from that leader (shown here as if the baseline led):")
        (_print_parameters if stage.is_optimised else _print_candidates)(console, stage)
    say(console)


def _print_candidates(console: Console, plan: Plan) -> None:
    listed = islice(plan.candidates.items(), _MOST_CANDIDATES)
    rows = [(name, _changes(candidate, plan.problem.baseline)) for name, candidate in listed]
    rows += [(name, "fitted first") for name in islice(plan.fits, _MOST_CANDIDATES)]
    cells = [{"Candidate": words(n), "Changes to the baseline": words(text)} for n, text in rows]
    more = plan.count - len(rows)
    show(console, Table(cells, f"and up to {more:,} more" * (more > 0)))


def _print_parameters(console: Console, plan: Plan) -> None:
    def values(axis: Axis) -> str:
        if axis.listed:
            return ", ".join(map(formatting.weight, axis.listed))
        kind = f", multiples of {axis.multiple:g}" if axis.multiple else ", whole" * axis.whole
        kind += ", by ratios" * axis.log
        return f"{formatting.weight(axis.low)} to {formatting.weight(axis.high)}{kind}"

    rows = [
        {"Parameter": words(a.name), "Start": value_cell(a.baseline), "Values": words(values(a))}
        for a in plan.axes
    ]
    show(console, Table(rows))


def print_forecast(plan: Plan, seconds: float, workers: int) -> None:
    console, work = output(), f", for at most {plan.amount(plan.most_work)} in all"
    work *= all(stage.search_work for stage in plan.stages)  # a duration sets no such limit
    time, cores = formatting.duration(seconds), formatting.count(workers, "cores")
    say(console, f"Estimated time: about {time} on {cores}{work}.", "bold")
    if isinstance(plan.search, Optimisation):
        say(console, "It will be less if early generations need less than the full budget.")
    elif not plan.is_optimised and plan.count > 1 and plan.measure.racing:
        say(console, "It will be less if racing stops some candidates early.")


def _changes(candidate: Candidate, baseline: Candidate) -> str:
    """Such as "depth=2, holes=-4". Another evaluator differs in too much to list."""
    changes = [
        f"{key}={value}" if len(str(value)) <= 30 else f"its own {key}"
        for key, value in {**candidate.settings, **candidate.labels}.items()
        if key != "weights" and value != {**baseline.settings, **baseline.labels}.get(key)
    ]
    changes += [
        f"{name}={formatting.weight(value)}"
        for name, value in candidate.weights.items()
        if value != baseline.weights.get(name)
    ]
    return ", ".join(formatting.at_most(_MOST_CHANGES, changes)) or formatting.MISSING
