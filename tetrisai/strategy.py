"""A player as plain values: an evaluator, the rules that it plays by, and how far it looks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from tetrisai.errors import InputError, match_name
from tetrisai.evaluators import KINDS
from tetrisai.evaluators.base import HIGHER, LOWER, Evaluator
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import Linear
from tetrisai.inputs import as_boolean, as_count
from tetrisai.rules import RuleSet
from tetrisai.usercode.code import Code

MAX_DEPTH = 3
# What `Strategy.changed` takes besides the weights
SETTINGS = ("rules", "sliding", "turning", "known_pieces", "depth", "before_clearing", "better")


@dataclass(frozen=True)
class Strategy:
    evaluator: Evaluator
    rules: RuleSet
    known_pieces: int = 1
    depth: int = 1
    tuned_on: tuple[int, int] | None = field(default=None, compare=False)  # its run's board
    states_order: bool = field(default=False, compare=False)  # its file does, of the weights

    def remark_on(self, width: int, height: int) -> str | None:
        """What to tell a user who takes a run's player to another board."""
        if self.tuned_on in (None, (width, height)):
            return None
        own = "{}x{}".format(*self.tuned_on or ())
        return (
            f"{self.evaluator.name} was chosen on a board of {own}, "
            f"and may not be the best on this one of {width}x{height}"
        )

    def renamed(self, name: str) -> "Strategy":
        return replace(self, evaluator=replace(self.evaluator, name=name))

    def with_code(self, code: Code) -> "Strategy":
        assert isinstance(self.evaluator, Custom)
        return replace(self, evaluator=replace(self.evaluator, code=code))

    def changed(
        self,
        *,
        rules: object = None,
        sliding: object = None,
        turning: object = None,
        known_pieces: object = None,
        depth: object = None,
        weights: object = None,
        before_clearing: object = None,
        better: object = None,
    ) -> "Strategy":
        """This strategy with changes as a user gives them. None leaves a thing as it is."""
        usual = self.rules if rules is None else RuleSet.named(rules)
        if usual.name == self.rules.name:
            usual = self.rules
        slides = usual.sliding if sliding is None else sliding
        rule_set = RuleSet.named(usual.name, slides, usual.turning if turning is None else turning)

        known, levels = self.known_pieces, self.depth
        if known_pieces is not None:
            known = as_count(known_pieces, "known_pieces", 1, MAX_DEPTH)
            levels = levels if known == self.known_pieces else known
        if depth is not None:
            levels = as_count(depth, "depth", 1, MAX_DEPTH)

        evaluator = self.evaluator if weights is None else self.evaluator.with_weights(weights)
        if before_clearing is not None:
            early = as_boolean(before_clearing, ("before_clearing",))
            if isinstance(evaluator, Linear):
                evaluator = replace(evaluator, before_clearing=early)
            elif isinstance(evaluator, Custom) and evaluator.batch:
                features = replace(evaluator.batch, before_clearing=early)
                evaluator = replace(evaluator, batch=features)
            elif early:
                reason = "only a linear evaluator can score a board before its rows are cleared"
                raise InputError(reason, ("before_clearing",))
        if better is not None:
            direction = match_name(better, (LOWER, HIGHER), "direction", ("better",))
            evaluator = evaluator.with_better(direction)
        return replace(self, evaluator=evaluator, rules=rule_set, known_pieces=known, depth=levels)

    def settings(self) -> dict[str, Any]:
        """Plain data that, with the evaluator's arrays, says all about how this strategy plays."""
        return {
            "evaluator": self.evaluator.kind,
            "rules": self.rules.name,
            "sliding": self.rules.sliding,
            "turning": self.rules.turning,
            "known_pieces": self.known_pieces,
            "depth": self.depth,
            **self.evaluator.settings(),
        }

    @classmethod
    def from_settings(
        cls, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> "Strategy":
        kind = settings["evaluator"]
        rules = RuleSet(settings["rules"], settings["sliding"], settings["turning"])
        evaluator = KINDS[kind].from_settings(kind, settings, arrays)
        return cls(evaluator, rules, settings["known_pieces"], settings["depth"])
