"""`experiments.explain`: the experiment that made a folder, and a question about its winner."""

import os
from collections.abc import Iterable
from typing import Any

from experiments import config
from experiments.backends import check_options
from experiments.config.transfers import Game, plan_transfers
from experiments.loaded import Run
from experiments.results import Results
from experiments.runner import start
from experiments.runner.identity import OtherExperiment
from experiments.store.manifest import read_manifest
from experiments.store.outputs import current_status
from experiments.study.explanation import Question
from tetrisai.errors import InputError
from tetrisai.inputs import as_integer, as_path


def explain(
    run: Results | str | os.PathLike[str],
    *,
    on: Game | Iterable[Game] = (),
    budget: int | None = None,
    **options: Any,
) -> Run:
    """Find out why a finished run's winner wins, where else it does, and what it lacks.

        run = experiments.explain("results/tengstrand", on=[{"board": "8x16"}])
        print(run.ablation, run.transfer, run.suggestions)

    It runs the code that the run's config names, and stores what it plays in the run's folder.

    Args:
        run: A run, or its folder.
        on: Other games to try the winner on, each as changes to the config's `problem`.
        budget: The most that each player plays, in the run's unit. By default all of them
            together play about half as much as the run did.
        **options: `backend`, `workers`, `address`, `time_limit` and `progress`, as for
            `experiments.run`. Unless there is a cluster, the `backend` is "processes".
    """
    folder = run.path if isinstance(run, Results) else as_path(run)
    manifest = read_manifest(folder)
    if not (status := current_status(folder)).verdict:
        raise InputError(f"the run in {folder} is {status.state}; finish it first")
    if budget is not None and (budget := as_integer(budget)) < 1:
        raise InputError(f"expected a budget of at least 1, not {budget}")
    try:
        experiment = config.load(manifest.config, start.given_objects.get(folder.resolve(), {}))
    except InputError as error:
        remedy = "If a program gave it a function, explain it in that program, after the same call."
        raise InputError(f"the config of {folder} no longer loads: {error}\n{remedy}") from None
    question = Question(plan_transfers(experiment, on), budget)
    asked, address = options.pop("backend", None), options.get("address")
    workers = options.get("workers")
    backend = check_options(asked, workers=workers, address=address, usual="processes")
    try:
        return start.launch(experiment, folder, backend, question=question, **options)
    except OtherExperiment as error:
        remedy = "To explain this run, undo that change. Or run the config anew, and explain that."
        raise InputError(f"{InputError.__str__(error)}\n{remedy}") from None
