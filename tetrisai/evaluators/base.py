"""What every kind of evaluator offers. None of it imports numba until a scorer is made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from types import MappingProxyType
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from tetrisai.errors import InputError, KeyPath, match_name
from tetrisai.inputs import as_number, as_weights, describe
from tetrisai.usercode.pulse import beat

TIE_TOLERANCE = 1e-9
LOWER, HIGHER = "lower", "higher"


def tie_tolerance(usual: float, weights: Iterable[float]) -> float:
    """`usual`, unless it would hide what the least weight adds. It stays above rounding errors."""
    sizes = [abs(weight) for weight in weights if weight]
    return min(usual, max(1e-3 * min(sizes), 1e-15 * max(sizes))) if sizes else usual


@dataclass(frozen=True)
class Scorer:
    """An evaluator as the kernels run it, on boards of one size."""

    kernel: Callable[..., float]  # `kernel(struct, rules, ply)` gives each move its value
    struct: Any
    terms: Mapping[str, int]  # their places in `Ply.terms`
    tolerance: float = TIE_TOLERANCE
    dead: float | None = None  # the value of having no move
    is_log_risk: bool = False  # the equity is the logarithm of the risk of losing
    check: Callable[[], None] = beat  # between calls of the kernel; raises if that met an error
    why_plain: str = ""  # why a user's function runs as plain Python, if it does
    is_repeatable: bool = True  # the same move always gets the same value
    remark: Callable[[], str] = str  # what else its author should know, if anything


@dataclass(frozen=True)
class Range:
    """The values that a weight may take, and how a search had best move through them."""

    limit: float  # on either side of zero
    step: float  # a change that matters
    by_ratios: bool = False


@dataclass(frozen=True, eq=False)
class Evaluator(ABC):
    """Gives boards an equity: lower is better. It never changes."""

    kind: ClassVar[str]
    limit: ClassVar[float] = 1e12
    read_weight = staticmethod(as_number)

    name: str
    weights: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", MappingProxyType(dict(self.weights)))

    def __reduce__(self) -> tuple[Any, ...]:
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        return _rebuilt, (type(self), given | {"weights": dict(self.weights)})

    def with_weights(self, changes: object) -> Self:
        """This evaluator with some weights set, given by name."""
        if not isinstance(changes, Mapping):
            example = ", ".join(f"{name}: 1" for name in [*self.weights][:4] or ["holes"])
            reason = f"give each weight its name, as in {{{example}}}, not {describe(changes)}"
            raise InputError(reason, ("weights",))
        entries = (((given,), value) for given, value in changes.items())
        changed = as_weights(entries, self.proper_name, self.limit, self.read_weight)
        return replace(self, weights={**self.weights, **changed})

    def with_better(self, better: str) -> Self:
        """This evaluator, told whether the `LOWER` or the `HIGHER` of its own values are better."""
        if better != LOWER:
            raise InputError(f"for '{self.name}', lower is always better", ("better",))
        return self

    def proper_name(self, given: object, key: KeyPath = ()) -> str:
        names = self.weight_names()
        return str(given) if given in names else match_name(given, names, "weight", key)

    def weight_names(self, size: tuple[int, int] | None = None) -> Sequence[str]:
        """The weights that can be set, or those of them that a board of this size uses."""
        return tuple(self.weights)

    def weight(self, name: str) -> float:
        """The value in force, whether or not `weights` lists it."""
        return self.weights.get(name, 0.0)

    def range_of(self, name: str) -> Range:
        sizes = [abs(weight) for weight in self.weights.values() if weight]
        typical = sum(sizes) / len(sizes) if sizes else 4.0
        return Range(self.limit, max(abs(self.weight(name)), typical / 2) / 4)

    @property
    def usual_size(self) -> tuple[int, int]:
        """The board to play on when none is named."""
        return 10, 20

    def check_board(self, width: int, height: int) -> None:  # noqa: B027
        """Refuse a board that this evaluator cannot play on."""

    def settings(self) -> dict[str, Any]:
        """Plain data that, with `arrays`, says all about how this evaluator plays."""
        return {"weights": dict(self.weights)}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    @classmethod
    @abstractmethod
    def from_settings(
        cls, name: str, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> Self:
        """The reverse of `settings` and `arrays`. The values may be as a user typed them."""

    def scorer(self, width: int, height: int) -> Scorer:
        """A user's function has none until the engine has tried it."""
        raise NotImplementedError


def _rebuilt(kind: type[Evaluator], given: Mapping[str, Any]) -> Evaluator:
    return kind(**given)
