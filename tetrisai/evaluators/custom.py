"""A user's own evaluator: a Python function. `engine/own/` has all that it takes to run one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from numpy.typing import NDArray

from tetrisai.errors import InputError, KeyPath, spelling_of
from tetrisai.evaluators.base import HIGHER, Evaluator
from tetrisai.evaluators.linear import Linear
from tetrisai.inputs import as_number_or_switch
from tetrisai.usercode.code import Code

MOST_WEIGHTS = 10_000


@dataclass(frozen=True, eq=False)
class Custom(Evaluator):
    """Its weights have any names. Their order is that in which they were first given."""

    kind = "custom"
    read_weight = staticmethod(as_number_or_switch)

    code: Code = field(kw_only=True)
    is_reversed: bool = field(default=False, kw_only=True)  # its higher values are better
    # If it takes many moves in a call: the evaluator whose terms are the features that it gets
    batch: Linear | None = field(default=None, kw_only=True)

    def with_weights(self, changes: object) -> Self:
        changed = super().with_weights(changes)
        if len(changed.weights) > MOST_WEIGHTS:
            raise InputError(f"an evaluator takes at most {MOST_WEIGHTS:,} weights", ("weights",))
        return changed

    def with_better(self, better: str) -> Self:
        return replace(self, is_reversed=better == HIGHER)

    def proper_name(self, given: object, key: KeyPath = ()) -> str:
        # The first weights declare the names. Any other after that is a slip.
        return super().proper_name(given, key) if self.weights else spelling_of(str(given))

    def check_board(self, width: int, height: int) -> None:
        if self.batch:
            try:
                self.batch.check_board(width, height)
            except InputError as error:
                raise InputError(str(error), ("features",)) from None

    def settings(self) -> dict[str, Any]:
        settings = self.code.settings()
        if self.is_reversed:
            settings["better"] = HIGHER
        if self.batch:
            settings |= {"batch": True, "features": list(self.batch.weights)}
            settings["before_clearing"] = self.batch.before_clearing
        return {**settings, "order": list(self.weights), **super().settings()}

    @classmethod
    def from_settings(
        cls, name: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> Self:
        """Settings only identify what the code uses, so they must come with the `code` itself."""
        weights = {weight: settings["weights"][weight] for weight in settings["order"]}
        batch = None
        if "batch" in settings:
            batch = Linear.of_features(settings["features"], settings["before_clearing"])
        code, is_reversed = settings["code"], "better" in settings
        return cls(name, weights, code=code, is_reversed=is_reversed, batch=batch)
