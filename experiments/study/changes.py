"""How a winner differs from the baseline, and the players that lack some of those changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from experiments.config.plan import Plan
from experiments.core.abilities import Derives, HasSettings
from experiments.core.problem import Candidate, Value

_EVALUATOR = "evaluator"
_MANY = 12  # changes, beyond which they are grouped
# First the tables, such as area_width_3, and then whatever shares its first word.
_STEMS = (r"(\D+)\d", r"([^_.\- ]+[_.\- ])")


class Changes:
    """`values` has the baseline's and the winner's. Another evaluator is one change, as a whole."""

    def __init__(self, plan: Plan, winner: Candidate) -> None:
        problem = self._problem = plan.problem
        self._rules, self.winner = plan.rules, winner
        pair = problem.baseline, winner
        offered = problem.player_settings() if isinstance(problem, HasSettings) else []
        shared = (pair[0].settings.keys() & winner.settings.keys()) - {_EVALUATOR}
        self._settings = [each.name for each in offered if each.name in shared]
        values = {key: [each.settings[key] for each in pair] for key in self._settings}
        old, new = (self._weights(each) for each in pair)
        self._is_other = self._kind(pair[0]) != self._kind(winner) or old.keys() != new.keys()
        if self._is_other:
            values[_EVALUATOR] = [_label(pair[0], "its own"), _label(winner, "another")]
        else:  # one that neither lists only follows from the others
            listed = [key for key in new if any(key in each.weights for each in pair)]
            values |= {key: [old[key], new[key]] for key in listed}
        self.values: dict[str, tuple[Value, Value]] = {
            key: (before, after)
            for key, (before, after) in values.items()
            if before != after or isinstance(before, bool) != isinstance(after, bool)
        }
        # Those that are put back together, by a name or a pattern.
        self.groups = {key: [key] for key in self.values}
        for stem in _STEMS:
            if len(self.groups) > _MANY and len(merged := _by_stem(self.groups, stem)) > 1:
                self.groups = merged

    def without(self, names: Collection[str]) -> Candidate:
        """The winner, with the baseline's values for these."""
        old = {name: self.values[name][0] for name in names}
        player = self._problem.baseline if self._is_other and _EVALUATOR in old else self.winner
        settings = {key: old.pop(key, self.winner.settings[key]) for key in self._settings}
        if any(player.settings[key] != value for key, value in settings.items()):
            player = self._problem.starting_from(player).candidate(settings)
        player = player if self._is_other else self._problem.with_weights(player, old)
        return self._rules.settled(self._problem, player)

    def _weights(self, candidate: Candidate) -> Mapping[str, Value]:
        if isinstance(self._problem, Derives):
            return self._problem.weights_in_force(candidate)
        return candidate.weights

    def _kind(self, candidate: Candidate) -> str:
        rest = candidate.settings.keys() - {"weights", *self._settings}
        return Candidate({key: candidate.settings[key] for key in rest}, candidate.arrays).digest


def _label(candidate: Candidate, otherwise: str) -> str:
    return Path(str(candidate.labels.get(_EVALUATOR, otherwise))).name


def _by_stem(groups: Mapping[str, list[str]], pattern: str) -> dict[str, list[str]]:
    """Each joins the longest stem that it begins with, among those that several have."""
    uses = Counter(found[1] for name in groups if (found := re.match(pattern, name)))
    stems = sorted((stem for stem, count in uses.items() if count > 1), key=len, reverse=True)
    merged = defaultdict[str, list[str]](list)
    for name, members in groups.items():
        merged[next((f"{stem}*" for stem in stems if name.startswith(stem)), name)] += members
    return {name if len(members) > 1 else members[0]: members for name, members in merged.items()}
