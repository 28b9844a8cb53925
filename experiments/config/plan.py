"""Checks a search against its problem, and sizes it. Imports nothing slow."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate, Fitter, Problem
from experiments.core.sections import Measure, as_mapping, entry
from experiments.search import designs, settings
from experiments.search.space import TAKEN_NAMES, Axis, resolve
from tetrisai.errors import InputError, match_name, spelling_of, under

_FEWEST_CONFIRMING_BLOCKS = 8


class Plan:
    """What a study is going to do. Making one raises `InputError` if it cannot be done."""

    def __init__(
        self, seed: int, problem: Problem, measure: Measure, search: settings.Search | None
    ) -> None:
        self.seed, self.problem, self.measure, self.search = seed, problem, measure, search
        self.budget = self._blocks(measure.budget)  # the most that one candidate plays
        estimators = ["auto", *problem.metric.estimators]
        key = ("measure", "estimator")
        self.estimator = match_name(measure.estimator, estimators, "estimator", key)
        self.pilot = problem.pilot_estimator() if self.estimator == "auto" else None

        self.axes: list[Axis] = []
        self.fits: dict[str, tuple[Fitter, str]] = {}
        self._listed: dict[str, Candidate] = {}
        match search:
            case settings.ParameterSearch():
                optimised = isinstance(search, settings.Optimisation)
                self.axes = resolve(search.parameters, problem, optimised=optimised)
            case settings.Listed():
                self._listed = _listed(search, problem)
                self.axes = _changed_weights(search, problem)
            case settings.Learn():
                self.fits = _fits(search, problem)
        if self.count - 1 > settings.MOST_CANDIDATES:
            most = f"the limit is {settings.MOST_CANDIDATES:,}"
            many = f"{self.count - 1:,}" if self.count < 10**15 else "far too many"
            raise InputError(f"this search has {many} candidates; {most}", ("search",))

    def design(self) -> designs.Design:
        """A fresh design. That of an optimiser or of `learn` has the baseline alone."""
        match self.search:
            case settings.OneAtATime():
                return designs.OneAtATimeDesign(self.problem, self.axes)
            case settings.Grid():
                return designs.GridDesign(self.problem, self.axes)
            case settings.Sobol(population=population):
                return designs.SobolDesign(self.problem, self.axes, population, self.seed)
            case settings.Coordinate(passes=passes):
                return designs.CoordinateDesign(self.problem, self.axes, passes)
        return designs.ListDesign(self.problem, self._listed)

    @cached_property
    def candidates(self) -> Mapping[str, Candidate]:
        """Those known before anything is played, by name."""
        return self.design().ask()

    @cached_property
    def count(self) -> int:
        """The most candidates, with the baseline."""
        if isinstance(self.search, settings.Optimisation):
            return 1 + (self.search.population + 1) * self.search.generations
        return 1 + len(self.fits) + sum(self.design().sizes())

    @property
    def fit_steps(self) -> int:
        return sum(fitter.steps for fitter, _ in self.fits.values())

    @property
    def most_work(self) -> int:
        """In the problem's unit, if no candidate stops early. Fitting is not counted."""
        blocks = self.count * (self.budget + bool(self.pilot)) + 2 * self.confirmation()
        return blocks * self.problem.block_size

    @property
    def description(self) -> str:
        most = formatting.count(self.budget * self.problem.block_size, self.problem.unit)
        if self.search is None:
            return f"the baseline alone, at most {most}"
        candidates = formatting.count(self.count, "candidates")
        return f"{self.search.method}: {candidates}, each playing at most {most}"

    def confirmation(self, needed: int | None = None) -> int:
        """The blocks that the leader and the baseline each play on fresh seeds.

        `needed` is what a race took to reach the wanted precision.
        """
        if self.count == 1:
            return 0  # nothing is selected, so there is no luck to correct for
        if self.measure.confirm_budget:
            return self._blocks(self.measure.confirm_budget)
        blocks = needed or self.budget
        if isinstance(self.search, settings.Optimisation):
            blocks = self.budget * self.search.population // 2  # one generation's work in all
        return max(blocks, _FEWEST_CONFIRMING_BLOCKS)

    def _blocks(self, work: int) -> int:
        return -(-work // self.problem.block_size)


def _listed(search: settings.Listed, problem: Problem) -> dict[str, Candidate]:
    candidates = {}
    for name, changes in search.candidates.items():
        with under("search", "candidates", name):
            candidate = problem.candidate(changes)
            if spelling_of(name) != BASELINE:
                candidates[name] = candidate
            elif candidate.digest != problem.baseline.digest:
                raise InputError("this name is kept for the player of the problem section")
    return candidates


def _changed_weights(search: settings.Listed, problem: Problem) -> list[Axis]:
    """The baseline's parameters that a list sets, which become columns of the results."""
    written = (as_mapping(entry(changes, "weights")) for changes in search.candidates.values())
    axes = {}
    for name in dict.fromkeys(name for weights in written for name in weights):
        with suppress(InputError):  # a weight of another evaluator
            for found in problem.parameters(name):
                axes[found.name] = Axis(
                    found.name, baseline=found.value, low=found.low, high=found.high
                )
    return [axis for name, axis in axes.items() if name not in TAKEN_NAMES]


def _fits(search: settings.Learn, problem: Problem) -> dict[str, tuple[Fitter, str]]:
    variants = search.variants or {"fit": {}}
    if (count := len(variants) * search.fits) > settings.MOST_FITS:
        message = f"this search has {count:,} fits; the limit is {settings.MOST_FITS:,}"
        raise InputError(message, ("search", "fits"))
    fits = {}
    for variant, changes in variants.items():
        changed = {spelling_of(key) for key in changes}
        kept = {k: value for k, value in search.settings.items() if spelling_of(k) not in changed}
        try:
            fitter = problem.fitter(kept | changes)
        except InputError as error:
            if error.key[:1] == ("problem",):
                raise
            in_variant = error.key and spelling_of(str(error.key[0])) in changed
            place = ("variants", variant) if in_variant else ("settings",)
            raise InputError(str(error), ("search", *place, *error.key)) from None
        for number in range(1, search.fits + 1):
            fits[f"{variant}-{number}"] = (fitter, f"fit-{number}")
    return fits
