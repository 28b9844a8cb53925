"""Tunes a Python function without a config."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Unpack

from experiments.backends import check_options
from experiments.config import Experiment, load
from experiments.config.keywords import Searching, config_of
from experiments.config.plan import AUTO_SECONDS
from experiments.config.raw import Overrides
from experiments.core.files import short_hash
from experiments.loaded import Run
from experiments.runner.identity import OtherExperiment, identity
from experiments.runner.start import run
from experiments.search.settings import parse_search
from experiments.store.manifest import MANIFEST, NoManifest, read_manifest
from tetrisai.errors import InputError, KeyPath
from tetrisai.inputs import read_yaml
from tetrisai.usercode.survey import name_of_function

_MOST_TRIED = 4  # of the folders that the same call has left, since each costs a check
_USUAL_LIMITS: Mapping[KeyPath, Any] = {
    ("search", "budget"): 1000,
    ("search", "duration"): AUTO_SECONDS,
}


class _Keywords(Searching, total=False):
    out: str | os.PathLike[str] | None
    backend: str | None
    workers: int | None
    address: str | None
    overrides: Overrides
    time_limit: float | str | None
    progress: bool


def tune(
    function: Callable[..., float | Mapping[str, float]] | str,
    parameters: Mapping[str, Any],
    *,
    match: bool = False,
    sprt: Sequence[float] | Mapping[str, Any] | None = None,
    budget: int | None = None,
    duration: float | str | None = None,
    files: Sequence[str | Path] = (),
    timeout: float | str | None = None,
    env: Sequence[str] | None = None,
    **keywords: Unpack[_Keywords],
) -> Run:
    """Search for a function's best parameters, and test them against the start on fresh seeds.

    Example:
        def simulate(weights, seed):
            return (weights["x"] - weights["n"]) ** 2 + random.Random(seed).gauss(0, 1)

        run = experiments.tune(simulate, {"x": (0.0, 5.0), "n": (1, 6)}, better="lower")
        print(run.verdict, run.best_weights)

    Args:
        function: Takes a dict of weights and a seed below 2³¹, and returns a number, or a dict of
            them. With `instances`, it takes one too. It may be named as "file.py:function".
        parameters: For each name, a tuple of two floats (a range), a tuple of two ints (whole
            numbers), a list (a choice), or a dict as in a config's `search.parameters`.
        match: Whether the function is a referee. It then takes the weights of two sides and a seed,
            and returns the first's points: 1, 0.5 or 0. Budgets count games, by default 50,000.
        sprt: Bounds such as `(0, 5)`, to confirm the result of a match by a sequential test.
        better: "higher" or "lower".
        metric: The key of the score to tune, if the function returns several.
        require: Limits on the others, such as `{"seconds": {"max": 2}}`.
        budget: The calls of the search. The confirmation comes on top.
        duration: The time of both: seconds, or a text such as "2m". With neither limit, the search
            makes 1,000 calls, or as many as four minutes allow.
        seed: Every random choice of the run follows from it.
        start: The baseline; by default the middle of each range and the first choice. Names that
            are not among the `parameters` are passed on as they are. In a list, the others are
            further points to try first. A run's folder stands for its best weights.
        allowed: A function of the weights, which is false for what must never be played.
        instances: Paths, patterns or any JSON values, of which each call is given one.
        test_instances: Others, which only the confirmation plays.
        population: The fewest calls that can be made at once. By default 8.
        files: Those that the function reads. They travel to the workers.
        timeout: For one call: seconds, or a text such as "10m". By default an hour.
        retries: Further tries of a call that fails. By default 2.
        env: The names of environment variables that it needs. They reach workers on other
            machines, and their values are never stored.
        **keywords: Also those of `experiments.run`. Without `out`, each experiment gets a folder
            under `results/`, so that the same call resumes and any other starts afresh.
            Unless there is a cluster, the `backend` is "processes".
    """
    given: dict[str, Any] = {**keywords}
    of_run = _Keywords.__optional_keys__ - Searching.__optional_keys__
    options = {key: given.pop(key) for key in of_run if key in given}
    named = name_of_function(function) if callable(function) else str(function).split(":")[-1]
    config = config_of(re.sub(r"\W", "", named), parameters, given)
    config["problem"] |= {"function": function, "files": files, "timeout": timeout, "env": env}
    config["search"] |= {"budget": budget} | ({} if duration is None else {"duration": duration})
    if sprt is not None and not match:
        raise InputError("an SPRT is for matches; give match=True too")
    if match:
        config["problem"]["game"], config["measure"]["sprt"] = "match", sprt
    experiment = load(config, options.pop("overrides", ()))
    asked, address = options.get("backend"), options.get("address")
    options["backend"] = check_options(asked, address=address, usual="processes")  # starts sooner
    if ("search", "budget") in experiment.defaults and not match:
        experiment = experiment.changed(_USUAL_LIMITS)
    if (out := options.pop("out", None)) is not None:
        return run(experiment, out=out, **options)
    *earlier, fresh = _folders(experiment)
    for folder in reversed(earlier[-_MOST_TRIED:]):
        with suppress(OtherExperiment):  # its data or its environment has changed
            return run(experiment, out=folder, **options)
    return run(experiment, out=fresh, **options)


def _folders(experiment: Experiment) -> Iterator[Path]:
    """Those in which this function has had this search, whatever its budget, and then a new one."""
    stem = f"{experiment.name}-{short_hash(identity(experiment.plan))[:8]}"
    for number in count(1):
        folder = Path("results", stem if number == 1 else f"{stem}-{number}")
        if not (folder / MANIFEST).exists():
            yield folder
            return
        try:
            search = read_manifest(folder).config.get("search", {})
        except NoManifest:
            search = read_yaml(folder / "config.yaml").data.get("search", {})
        if _space_of(search) == _space_of(experiment.config["search"]):
            yield folder


def _space_of(search: Mapping[str, Any]) -> object:
    return getattr(
        parse_search({"method": "auto", "parameters": search.get("parameters")}), "parameters", None
    )
