"""Tunes a Python function without a config."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from numbers import Integral
from pathlib import Path
from typing import Any

from experiments.backends import check_options
from experiments.config import Experiment, load
from experiments.config.plan import AUTO_SECONDS
from experiments.core.files import short_hash
from experiments.loaded import Run
from experiments.runner.identity import OtherExperiment, identity
from experiments.runner.start import run
from experiments.search.parameters import Span
from experiments.search.settings import parse_search
from experiments.store.manifest import MANIFEST, NoManifest, read_manifest
from tetrisai.errors import InputError, KeyPath
from tetrisai.inputs import describe, read_yaml
from tetrisai.usercode.survey import name_of_function

_MOST_TRIED = 4  # of the folders that the same call has left, since each costs a check
_USUAL_LIMITS: Mapping[KeyPath, Any] = {
    ("search", "budget"): 1000,
    ("search", "duration"): AUTO_SECONDS,
}


def tune(
    function: Callable[[dict[str, Any], int], float | Mapping[str, float]] | str,
    parameters: Mapping[str, Any],
    *,
    better: str = "higher",
    metric: str | None = None,
    require: Mapping[str, Mapping[str, float]] | None = None,
    budget: int | None = None,
    duration: float | str | None = None,
    seed: int = 1,
    start: Mapping[str, Any] | None = None,
    files: Sequence[str | Path] = (),
    timeout: float | str | None = None,
    retries: int | None = None,
    env: Sequence[str] | None = None,
    **options: Any,
) -> Run:
    """Search for a function's best parameters, and test them against the start on fresh seeds.

    Example:
        def simulate(weights, seed):
            return (weights["x"] - weights["n"]) ** 2 + random.Random(seed).gauss(0, 1)

        run = experiments.tune(simulate, {"x": (0.0, 5.0), "n": (1, 6)}, better="lower")
        print(run.verdict, run.best_weights)

    Args:
        function: Takes a dict of weights and a seed below 2³¹, and returns a number, or a dict of
            them. It may also be named as "file.py:function".
        parameters: For each name, a tuple of two floats (a range), a tuple of two ints (whole
            numbers), a list (a choice), or a dict as in a config's `search.parameters`.
        better: "higher" or "lower".
        metric: The key of the score to tune, if the function returns several.
        require: Limits on the others, such as `{"seconds": {"max": 2}}`.
        budget: The calls of the search. The confirmation comes on top.
        duration: The time of both: seconds, or a text such as "2m". With neither limit, the search
            makes 1,000 calls, or as many as four minutes allow.
        seed: Every random choice of the run follows from it.
        start: The baseline; by default the middle of each range and the first choice. Names that
            are not among the `parameters` are passed on as they are.
        files: Those that the function reads. They travel to the workers.
        timeout: For one call: seconds, or a text such as "10m". By default an hour.
        retries: Further tries of a call that fails. By default 2.
        env: The names of environment variables that it needs. They reach workers on other
            machines, and their values are never stored.
        **options: Those of `experiments.run`. Without `out`, each experiment gets a folder of its
            own under `results/`, so that the same call resumes and any other starts afresh.
            Unless there is a cluster, the `backend` is "processes".
    """
    if not isinstance(parameters, Mapping):
        raise InputError(f"expected the parameters as a dict, not {describe(parameters)}")
    spans, weights = {}, dict(start or {})
    for name, given in parameters.items():
        try:
            spans[name] = span_of(given)
            if name not in weights:
                weights[name] = _middle(Span.parse(spans[name]))
        except InputError as error:
            raise InputError(f"the parameter '{name}': {error}") from None
    named = name_of_function(function) if callable(function) else str(function).split(":")[-1]
    config = {
        "name": re.sub(r"\W", "", named)[:80] or "function",
        "seed": seed,
        "problem": {"function": function, "weights": weights, "better": better}
        | {"files": files, "timeout": timeout, "retries": retries, "env": env},
        "measure": {"metric": metric, "require": require},
        "search": {"method": "auto", "parameters": spans, "budget": budget}
        | ({} if duration is None else {"duration": duration}),
    }
    experiment = load(config, options.pop("overrides", ()))
    asked, address = options.get("backend"), options.get("address")
    options["backend"] = check_options(asked, address=address, usual="processes")  # starts sooner
    if ("search", "budget") in experiment.defaults:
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


def span_of(given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise InputError("expected (low, high), a list of choices or a dict; `start` fixes a value")
    if not isinstance(given, tuple) or any(isinstance(end, bool | str | None) for end in given):
        return {"choices": list(given)}
    if len(given) != 2:
        raise InputError("a tuple is a range, (low, high); write choices as a list")
    whole = all(isinstance(end, Integral) for end in given)
    return {"min": given[0], "max": given[1], "type": "int" if whole else "float"}


def _middle(span: Span) -> Any:
    if span.choices:
        return span.choices[0]
    if span.min is None or span.max is None:
        raise InputError("give it a min and a max, or a value in `start`")
    middle = (span.min + span.max) / 2
    if span.scale == "log" and span.min * span.max > 0:
        middle = math.copysign(math.sqrt(span.min * span.max), middle)
    return math.floor(middle) if span.type == "int" else float(f"{middle:.15g}")
