"""Where a game's pieces come from."""

from dataclasses import dataclass

from tetrisai.errors import InputError, match_name
from tetrisai.inputs import as_integer
from tetrisai.pieces import LETTERS, piece_numbers

GENERATORS = ("uniform", "bag", "sz", "lcg")  # in the kernel's order
_OTHER_NAMES = {"7-bag": "bag", "7bag": "bag", "random": "uniform"}


@dataclass(frozen=True)
class Supply:
    """A generator with its seed, or else a fixed sequence."""

    generator: str | None = "uniform"
    seed: int = 0
    sequence: bytes = b""

    @classmethod
    def given(cls, generator: object = None, seed: object = 0, sequence: object = None) -> "Supply":
        """Check what a user asked for."""
        if sequence is not None:
            if generator is not None:
                raise InputError("give a sequence or a generator, not both", ("sequence",))
            try:
                return cls(None, 0, piece_numbers(sequence))
            except InputError as error:
                raise InputError(str(error), ("sequence",)) from None
        name = "uniform" if generator is None else str(generator)
        if len(name) > 2 and set(name) <= set(LETTERS):  # letters, where a name was expected
            return cls.given(sequence=name)
        name = _OTHER_NAMES.get(name.strip().casefold(), name)
        return cls(
            match_name(name, GENERATORS, "generator", ("generator",)), as_integer(seed, ("seed",))
        )

    @property
    def letters(self) -> str:
        return "".join(LETTERS[piece] for piece in self.sequence)

    @property
    def is_random(self) -> bool:
        """Whether a copy of a game can be given pieces of its own."""
        return self.generator not in (None, "lcg")
