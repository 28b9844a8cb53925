"""What can be run, and what a run would do."""

import sys
from itertools import islice

from experiments import formatting
from experiments.backends import usable_cores
from experiments.config import Experiment, ready
from experiments.estimate import cpu_seconds
from experiments.problems.base import Candidate
from experiments.search.planning import plan
from experiments.search.settings import Optimisation
from experiments.terminal.tables import output, say, table

_MOST_CANDIDATES = 200
_MOST_CHANGES = 6


def print_ready_configs() -> None:
    rows = ((name, ready.summary(path)) for name, path in ready.ready_configs().items())
    headers = ("config", "what it does")
    output().print(table(left=headers, headers=headers, rows=rows))


def print_plan(experiment: Experiment, workers: int | None) -> None:
    """List the candidates, and estimate the time on `workers` cores or else on the usable ones."""
    console, problem, planned = output(), experiment.problem, plan(experiment)
    say(console, f"{experiment.name}: {problem.title}", "bold")
    say(console, f"Scored by {problem.metric.label}. Search: {planned.description}.")
    say(console)
    rows = [
        (name, _changes(candidate, problem.baseline))
        for name, candidate in islice(planned.candidates.items(), _MOST_CANDIDATES)
    ]
    rows += [(name, "fitted first") for name in islice(planned.fits, _MOST_CANDIDATES)]
    headers: tuple[str, ...] = ("candidate", "changes to the baseline")
    console.print(table(left=headers, headers=headers, rows=rows))
    if planned.count > len(rows):
        say(console, f"and up to {planned.count - len(rows):,} more", "dim")
    if isinstance(planned.search, Optimisation):
        say(console)
        headers = ("parameter", "start", "min", "max")
        ranges = (
            (axis.name, *map(formatting.weight, (axis.baseline, axis.low, axis.high)))
            for axis in planned.axes
        )
        console.print(table(left=headers[:1], headers=headers, rows=ranges))
    say(console)
    print("Timing a sample. The first time, that includes compiling.", file=sys.stderr)
    seconds = cpu_seconds(planned)
    workers = workers or usable_cores()[0]
    work = formatting.count(planned.most_work, problem.unit)
    time, cores = formatting.duration(max(seconds / workers, 1)), formatting.count(workers, "cores")
    say(console, f"Estimated time: about {time} on {cores}, for at most {work}.", "bold")
    if isinstance(planned.search, Optimisation):
        say(console, "It will be less if early generations need less than the full budget.")
    elif planned.count > 1 and experiment.measure.racing:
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
