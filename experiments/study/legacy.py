"""What `auto` takes over from a run of format 2, whose search was another: all that it played."""

import json
from dataclasses import dataclass, field, replace

from experiments.study.measurer import RANK, Measurer
from experiments.study.requests import Blocks, Remember, Steps
from experiments.study.winners import rebuilt


@dataclass
class Legacy:
    generations: list[list[Blocks]] = field(default_factory=list)
    finalists: dict[str, Blocks] = field(default_factory=dict)  # if its result is to stand


def take_legacy(measurer: Measurer) -> Steps[Legacy]:
    """Nothing is taken if the stage has another start or other parameters, or a critic has work."""
    standing, plan, stage = measurer.standing, measurer.plan, measurer.standing.stage
    if not (stored := (yield Remember(f"legacy-{stage.number}", derived=False))):
        return Legacy()
    record = json.loads(stored["json"].item())
    played: dict[str, dict[str, Blocks]] = {}
    for name, digest, values, seeds, estimator, count, size in record["played"]:
        if not (player := rebuilt(plan, digest, values)):
            return Legacy()
        problem = plan.problem if seeds.startswith(RANK) else plan.for_samples(estimator)
        played.setdefault(seeds, {})[name] = Blocks(player, seeds, estimator, count, size, problem)

    stands = 0 < plan.budget <= record["budget"] and any(s.startswith(RANK) for s in played)
    if plan.critic and not stands:
        return Legacy()
    legacy = Legacy()
    for seeds, named in played.items():
        if seeds.startswith(RANK) and not stands:
            continue
        wanted = {standing.enter(name, each.candidate): each for name, each in named.items()}
        if seeds.startswith(RANK):
            start = replace(next(iter(wanted.values())), candidate=plan.problem.baseline)
            legacy.finalists = {**wanted, stage.start: start}
        else:
            stage.generations.append((yield from measurer.measure(wanted)))
            legacy.generations.append([*wanted.values()])
    stage.history += record["history"]
    return legacy
