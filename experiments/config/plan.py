"""Checks a search against its problem, and sizes it. Imports nothing slow."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from experiments.core import formatting
from experiments.core.abilities import Fits, Hurries, Pilots, smallest_block
from experiments.core.chains import Fitter
from experiments.core.constraints import constraints_of
from experiments.core.files import short_hash
from experiments.core.findings import BASELINE
from experiments.core.instances import FEWEST_TESTS
from experiments.core.problem import Candidate, Problem
from experiments.core.sections import Measure, SprtSettings, as_mapping, entry
from experiments.search import designs, settings
from experiments.search.axes import Axis
from experiments.search.critic import Critic, HasCritic
from experiments.search.parameters import MOST_CANDIDATES, Span
from experiments.search.resolving import TAKEN_NAMES, Limits, for_auto, resolve
from experiments.search.rules import Rules, rules_of
from tetrisai.errors import InputError, match_name, spelling_of, under

FEWEST_CONFIRMING_BLOCKS = 8
_OVERTIME = 2  # times its planned work, for a confirmation that is close to a proof
_MOST_BLOCKS = 20_000  # that `auto` plays at once: each costs the driver some 50 microseconds
# Where `auto` is given neither a budget nor a duration, it stops at the first of these.
_AUTO_BUDGET = 50  # times a candidate's
_CRITICS_SHARE = 0.88  # of a budget, that is left for a critic's usual rounds beside their checks
AUTO_SECONDS = 240.0


class Allowance(NamedTuple):
    """The work that each finalist does on fresh seeds, unless the verdict is clear before."""

    planned: int
    most: int


class Plan:
    """What one stage of a study is going to do. `then` is the next stage, if there is one.

    Work is counted in the problem's unit. Making a plan raises `InputError` if it cannot be done.
    """

    def __init__(
        self,
        seed: int,
        problem: Problem,
        measure: Measure,
        search: settings.Search | None,
        before: "Plan | None" = None,
    ) -> None:
        search = _following(before, search) if before else search
        self.seed, self.problem, self.measure, self.search = seed, problem, measure, search
        self.before = before
        self.then: Plan | None = None
        self.constraints = constraints_of(measure, problem)
        # Where the aim is to beat the baseline, its own score is known, and it need not play.
        meets_itself = problem.is_opponent(problem.baseline) and not self.constraints
        self.is_self_play: bool = before.is_self_play if before else meets_itself
        self.finalists = 1 if self.is_self_play else 2  # that play in a confirmation
        self.sprt: SprtSettings | None = getattr(measure, "sprt", None)
        if self.sprt and not self.is_self_play:
            reason = "an SPRT needs a match against the baseline itself, without `require`"
            raise InputError(reason, ("measure", "sprt"))
        estimators = ["auto", *problem.metric.estimators]
        key = ("measure", "estimator")
        self.estimator = match_name(measure.estimator, estimators, "estimator", key)
        self.usual_estimator = estimators[1] if self.estimator == "auto" else self.estimator
        self.pilot = None  # the estimator of the blocks that choose one for each candidate
        if self.estimator == "auto" and isinstance(problem, Pilots):
            self.pilot = problem.pilot_estimator()
        self.candidate_budget = self._in_whole_blocks(measure.budget)  # the most that one plays
        self.budget, self.duration = 0, math.inf  # of `auto`, which has one or both
        self.least_budget = 0  # under which it would choose otherwise
        self.critic: Critic | None = None
        self.why_no_critic = ""  # for a game that has critics
        self.axes: list[Axis] = []
        self.limits: Limits = before.limits if before else {}
        self.rules: Rules = before.rules if before else Rules()
        self.starts: dict[str, Candidate] = {}  # beside the baseline
        self.fits: dict[str, tuple[Fitter, str]] = {}
        self._listed: dict[str, Candidate] = {}
        match search:
            case settings.ParameterSearch():
                self.axes, self.limits = resolve(
                    search.parameters, problem, self.limits, optimised=self.is_optimised
                )
                if self.is_auto:
                    self.axes = for_auto(self.axes, self.limits)
                self.rules = rules_of(search, problem, self.axes, self.rules)
                self.starts = _starts(search, self)
            case settings.Listed():
                self._listed = _listed(search, problem)
                self.axes = _changed_weights(search, problem)
            case settings.Learn():
                self.fits = _fits(search, problem)
        if isinstance(search, settings.Auto):
            self._choose_critic(search)
            usual = self.critic and round(self.critic.work(self.critic.usual) / _CRITICS_SHARE)
            self.budget, self.duration = search.budget or 0, search.duration or math.inf
            if not (search.budget or search.duration):
                self.budget, self.duration = usual or _AUTO_BUDGET * measure.budget, AUTO_SECONDS
        if problem.metric.exact:
            self.candidate_budget = problem.block_size
        if self.count - 1 > MOST_CANDIDATES:
            many = f"{self.count - 1:,}" if self.count < 10**15 else "far too many"
            limit = f"the limit is {MOST_CANDIDATES:,}"
            raise InputError(f"this search has {many} candidates; {limit}", ("search",))

    def starting_from(self, candidate: Candidate) -> "Plan":
        problem = self.problem.starting_from(candidate)
        plan = Plan(self.seed, problem, self.measure, self.search, self.before)
        plan.then = self.then
        return plan

    def lineage(self, number: int, start: Candidate, axes: Sequence[Axis]) -> str:
        """Ends the stored names of a search by `auto` in that stage: all that decides its steps."""
        search, problem = self.search, self.problem
        assert isinstance(search, settings.Auto)
        return "-" + short_hash(
            [
                number,
                start.digest,
                [axis.key for axis in axes],
                search.population,
                bool(self.critic),
                *(each.digest for each in self.starts.values()),
                *self.rules.key,
            ],
            [self.estimator, self.measure.block_size, problem.block_size, problem.block_settings],
        )

    def for_samples(self, estimator: str) -> Problem:
        """A bias that all samples share misleads no ranking, but it would move a limit."""
        if isinstance(self.problem, Hurries) and not self.constraints:
            return self.problem.for_samples(estimator)
        return self.problem

    @property
    def stages(self) -> list["Plan"]:
        """This one and all later ones, which stand in until their starts are known."""
        return [self, *(self.then.stages if self.then else ())]

    @property
    def method(self) -> str | None:
        return self.search.method if self.search else None

    @property
    def is_optimised(self) -> bool:
        return isinstance(self.search, settings.OpenSearch)

    @property
    def is_auto(self) -> bool:
        return isinstance(self.search, settings.Auto)

    @cached_property
    def candidates(self) -> Mapping[str, Candidate]:
        """Those known before anything is played, by name."""
        if isinstance(self.search, settings.Design):
            field = designs.field_of(self.search, self.problem, self.axes, self.rules, self.seed)
            known = {each.digest for each in field.values()}
            return field | {name: c for name, c in self.starts.items() if c.digest not in known}
        return {BASELINE: self.problem.baseline, **self._listed}

    @cached_property
    def count(self) -> int:
        """The most candidates, with the baseline. For `auto`, only it and the result."""
        search = self.search
        if isinstance(search, settings.Optimisation):
            return 1 + (search.population + 1) * search.generations
        if isinstance(search, settings.Design):
            most = 1 + designs.size_of(search, self.axes) + len(self.starts)
            repeats = isinstance(search, settings.Sobol) and all(a.is_discrete for a in self.axes)
            is_known = not isinstance(search, settings.Coordinate) and most <= MOST_CANDIDATES + 1
            if not (is_known and (repeats or self.rules or self.starts)):
                return most
        return len(self.candidates) + len(self.fits) + self.is_optimised

    @property
    def search_work(self) -> int:
        """Of this stage, if no candidate stops early. Fitting is not counted."""
        each = self.candidate_budget + bool(self.pilot) * self.problem.block_size
        return self.budget if self.is_auto else self.count * each

    @property
    def most_work(self) -> int:
        """Of all the stages and the confirmation."""
        confirming = self.finalists * self.confirm_work().most
        return sum(stage.search_work for stage in self.stages) + confirming

    @property
    def description(self) -> str:
        if self.search is None:
            return f"the baseline alone, at most {self.amount(self.candidate_budget)}"
        text = "; then ".join(stage._summary() for stage in self.stages)
        work = self.finalists * self.confirm_work().most
        if work and self.stages[-1].duration == math.inf:
            text += f"; and at most {self.amount(work)} to confirm the leader"
        return text

    @property
    def hints(self) -> list[str]:
        """What the config may not have meant."""
        sampled = (stage for stage in self.stages if isinstance(stage.search, settings.Sobol))
        hints = [
            f"A list is no range here, so {axis.name} takes only those two values. "
            f"For all between them, write {{min: {axis.low:g}, max: {axis.high:g}}}."
            for stage in sampled
            for axis in stage.axes
            if len(axis.listed) == 2 and axis.low < axis.high
        ]
        idle = self.rules.idle(self.problem.baseline)
        hints += [
            f"{axis.name} is never tried, as its `when` fails at the baseline."
            for place, axis in enumerate(self.axes)
            if axis.name in idle and not self._free_at(place) & {*self.rules.above(axis.name)}
        ]
        if self.sprt and not self.search:
            hints.append("An SPRT needs a challenger: list one under search.candidates.")
        if 0 < self.problem.calling.instances.tests < FEWEST_TESTS:
            hints.append(f"No gain can be proven on fewer than {FEWEST_TESTS} test instances.")
        return hints

    def amount(self, work: float) -> str:
        return formatting.count(work, self.problem.unit)

    def confirm_work(self, needed: float = math.inf, budget: int = 0) -> Allowance:
        """The last stage finds the work that is `needed`, and the `budget` of its duration."""
        last = self.stages[-1]
        if all(stage.count == 1 for stage in self.stages) or self.problem.metric.exact:
            return Allowance(0, 0)  # nothing is selected, or not by luck
        if last.sprt:
            work = last.measure.confirm_budget or last.candidate_budget
            if last.duration < math.inf:
                work = min(work, last._confirming_share(budget))
            work = self._in_whole_blocks(work)
            return Allowance(min(work, last.candidate_budget), work)
        if last.measure.confirm_budget:
            work = self._in_whole_blocks(last.measure.confirm_budget)
            return Allowance(work, work)
        fewest = self.problem.metric.fewest
        work, overtime = int(needed) if needed < math.inf else last.candidate_budget, _OVERTIME
        if isinstance(last.search, settings.Optimisation):  # one generation's work in all
            size = last.problem.block_size
            work = last.candidate_budget // size * last.search.population // 2 * size
        elif isinstance(last.search, settings.Auto):
            most = last._confirming_share(budget)
            work, overtime = math.ceil(min(needed, most)), 1  # so that its time is known
            if last.search.confirm_share < 1:  # less than the default is a limit that is meant
                fewest = min(fewest, most)
        work = max(work, fewest, 1)
        instances = self.problem.calling.instances
        if (pool := len(instances.pool(is_test=True))) < work or instances.tests:
            work += -work % pool  # so that each is played as often
        if not self.is_auto:  # which cuts its blocks to fit
            work = max(work, FEWEST_CONFIRMING_BLOCKS * self.problem.block_size)
            work = self._in_whole_blocks(work)
        most = overtime * work
        return Allowance(most if instances.tests else work, most)

    def smallest_block(self, problem: Problem, estimator: str) -> int:
        """`auto` plays blocks of any size, unless the config sets one or they must all be alike."""
        is_fixed = self.measure.block_size or problem.metric.exact
        return problem.block_size if is_fixed else smallest_block(problem, estimator)

    def largest_block(self, work: int) -> int:
        """For so much work at once."""
        usual = self.problem.block_size
        is_fixed = self.measure.block_size or self.problem.calling.is_one_by_one or not self.is_auto
        return usual if is_fixed else usual * math.ceil(work / usual / _MOST_BLOCKS or 1)

    def _confirming_share(self, budget: int) -> int:
        """The most that `auto` gives each finalist, after that budget or else its own."""
        assert isinstance(self.search, settings.Auto)
        work = self.search.confirm_share * (budget or self.budget)
        return max(math.ceil(work / self.finalists), 1)

    def _free_at(self, place: int) -> set[str]:
        """The parameters that may have left the baseline's values while that axis is varied."""
        if isinstance(self.search, settings.OneAtATime):
            return set()
        is_once = isinstance(self.search, settings.Coordinate) and self.search.passes == 1
        return {axis.name for axis in (self.axes[:place] if is_once else self.axes)}

    def _summary(self) -> str:
        assert self.search is not None
        if self.is_auto:
            parameters = formatting.count(len(self.axes), "parameters")
            method = "auto, by a critic" if self.critic and self.method == "auto" else self.method
            limits = [self.amount(self.budget)] * bool(self.budget)
            limits += [formatting.duration(self.duration)] if self.duration < math.inf else []
            return f"{method}: {parameters}, in {' or at most '.join(limits)}"
        candidates = formatting.count(self.count, "candidates")
        each = (
            "once" if self.problem.metric.exact else f"at most {self.amount(self.candidate_budget)}"
        )
        return f"{self.search.method}: {candidates}, each playing {each}"

    def _choose_critic(self, search: settings.Auto) -> None:
        insists, problem = isinstance(search, settings.ByCritic), self.problem
        if not isinstance(problem, HasCritic) or isinstance(search, settings.BySearch):
            if insists:
                raise InputError("only classic Tetris has a critic", ("search", "method"))
            return
        try:
            if self.constraints:
                raise InputError("a critic knows nothing of the limits under `require`")
            if self.rules or self.starts:
                raise InputError("a critic knows nothing of `start`, `when` or `allowed`")
            if not (smooth := [axis for axis in self.axes if axis.is_smooth]):
                raise InputError("a critic tunes only weights that are real numbers")
            critic = problem.critic(smooth)
            least = 0 if insists else critic.work(critic.fewest)
            if (search.budget or math.inf) < least:
                raise InputError(f"a critic needs a budget of {self.amount(least)}")
            self.critic, self.least_budget = critic, least
        except InputError as error:
            if insists:
                raise InputError(f"{error}; use the method auto", ("search", "method")) from None
            self.why_no_critic = str(error)

    def _in_whole_blocks(self, work: int) -> int:
        return work + -work % self.problem.block_size


def _following(before: Plan, search: settings.Search | None) -> settings.Search | None:
    """A later stage that names no parameters keeps those of the stage before.

    But a design only screens a few of a game's weights, all of which are meant to be tuned.
    """
    is_open = isinstance(search, settings.OpenSearch) and "parameters" not in search.given()
    are_meant = any(before.is_optimised or axis.guessed for axis in before.axes)
    if search and is_open and are_meant:
        return search.model_copy(update={"parameters": {axis.name: Span() for axis in before.axes}})
    return search


def _starts(search: settings.ParameterSearch, plan: Plan) -> dict[str, Candidate]:
    problem, starts = plan.problem, {plan.problem.baseline.digest: ("", plan.problem.baseline)}
    if search.start and isinstance(search, settings.Optimisation):
        raise InputError("only a design or auto takes further starts", ("search", "start"))
    for place, point in enumerate(search.start or ()):
        usual = problem.baseline.weights
        weights = {k: value for k, value in point.items() if k not in usual or value != usual[k]}
        try:
            start = plan.rules.settled(problem, problem.candidate({"weights": weights}))
            if not plan.rules.allows(start):
                raise InputError("`allowed` forbids these weights")
            for axis in plan.axes if plan.is_auto else ():
                if not (axis.is_baseline(value := axis.value_in(start)) or axis.holds(value)):
                    raise InputError(f"{axis.name}={value} is not among the values to search")
        except InputError as error:
            raise InputError(str(error), ("search", "start", place)) from None
        starts.setdefault(start.digest, (f"start-{place + 1}", start))
    return dict(list(starts.values())[1:])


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
                axes[found.name] = Axis(found.name, found.value, guessed=found.guessed)
    return [axis for name, axis in axes.items() if name not in TAKEN_NAMES]


def _fits(search: settings.Learn, problem: Problem) -> dict[str, tuple[Fitter, str]]:
    if not isinstance(problem, Fits):
        raise InputError("this game has no evaluator that can be learnt", ("search", "method"))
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
