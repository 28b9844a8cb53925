"""What can be run, and what a run would do."""

from itertools import islice

from experiments.config import Experiment, ready
from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.problem import Candidate
from experiments.search.settings import Optimisation
from experiments.terminal.console import output, say, table

_MOST_CANDIDATES = 200
_MOST_CHANGES = 6


def print_ready_configs() -> None:
    rows = ((name, ready.summary(path)) for name, path in ready.ready_configs().items())
    headers = ("config", "what it does")
    output().print(table(left=headers, headers=headers, rows=rows))


def print_plan(
    experiment: Experiment,
) -> None:
    """List the candidates, and an optimiser's parameters."""
    console, problem, plan = output(), experiment.plan.problem, experiment.plan
    say(console, f"{experiment.name}: {problem.title}", "bold")
    say(console, f"Scored by {problem.metric.label}. Search: {plan.description}.")
    say(console)
    rows = [
        (name, _changes(candidate, problem.baseline))
        for name, candidate in islice(plan.candidates.items(), _MOST_CANDIDATES)
    ]
    rows += [(name, "fitted first") for name in islice(plan.fits, _MOST_CANDIDATES)]
    headers: tuple[str, ...] = ("candidate", "changes to the baseline")
    console.print(table(left=headers, headers=headers, rows=rows))
    if plan.count > len(rows):
        say(console, f"and up to {plan.count - len(rows):,} more", "dim")
    if isinstance(plan.search, Optimisation):
        say(console)
        headers = ("parameter", "start", "min", "max")
        ranges = (
            (axis.name, *map(formatting.weight, (axis.baseline, axis.low, axis.high)))
            for axis in plan.axes
        )
        console.print(table(left=headers[:1], headers=headers, rows=ranges))
    say(console)


def print_forecast(plan: Plan, seconds: float, workers: int) -> None:
    """Say how long a plan that takes so many CPU seconds will run."""
    console, problem = output(), plan.problem
    work = formatting.count(plan.most_work, problem.unit)
    time, cores = formatting.duration(max(seconds / workers, 1)), formatting.count(workers, "cores")
    say(console, f"Estimated time: about {time} on {cores}, for at most {work}.", "bold")
    if isinstance(plan.search, Optimisation):
        say(console, "It will be less if early generations need less than the full budget.")
    elif plan.count > 1 and plan.measure.racing:
        say(console, "It will be less if racing stops some candidates early.")


def _changes(candidate: Candidate, baseline: Candidate) -> str:
    """Such as "depth=2, holes=-4". Another evaluator differs in too much to list."""
    changes = [
        f"{key}={value}" if len(str(value)) <= 30 else f"its own {key}"
        for key, value in candidate.settings.items()
        if key != "weights" and value != baseline.settings.get(key)
    ]
    changes += [
        f"{name}={formatting.weight(value)}"
        for name, value in candidate.weights.items()
        if value != baseline.weights.get(name)
    ]
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES - 1 :] = [f"and {len(changes) - _MOST_CHANGES + 1} more"]
    return ", ".join(changes) or formatting.MISSING
