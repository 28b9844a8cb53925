"""The pure pieces of work that go to a worker, and where their seeds come from."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiments.core.problem import (
    Advice,
    Arrays,
    Candidate,
    Fitter,
    Played,
    Problem,
    Replay,
    Sums,
)
from tetrisai.errors import InputError


def draw_seed(run_seed: int, stage: str, number: int) -> int:
    """63 bits that depend on nothing else. A change to this is a change to the stored format."""
    digest = hashlib.blake2b(f"{run_seed} {stage} {number}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class Failure(NamedTuple):
    """What a job gives in place of its result when the user's code raises, crashes or hangs."""

    message: str
    timed_out: bool = False

    def of_baseline(self) -> InputError:
        return InputError(
            f"the baseline failed, so nothing can be compared: {self.message}\n"
            "If the cause lies outside your code, the same command resumes the run once it is gone."
        )


class PlayBlock(NamedTuple):
    estimator: str
    seed: int
    size: int
    keep_histogram: bool

    def run(self, problem: Problem, candidate: Candidate) -> Played:
        played = problem.play(candidate, self.estimator, self.seed, self.size)
        return played if self.keep_histogram else Played(played.sums)


class PlayVariant(NamedTuple):
    """A block that is measured otherwise than by the problem that the workers hold."""

    block: PlayBlock
    variant: Problem

    def run(self, problem: Problem, candidate: Candidate) -> Played:
        return self.block.run(self.variant, candidate)


class AdvanceFit(NamedTuple):
    fitter: Fitter
    state: Arrays | None
    number: int
    seed: int

    def run(self, problem: Problem, candidate: Candidate) -> tuple[Arrays, Sums]:
        # Arrays arrive from Ray read-only, which numba would take for another type.
        state = self.state and {name: np.array(array) for name, array in self.state.items()}
        return self.fitter.advance(state, self.number, self.seed)


class FindSensitivity(NamedTuple):
    names: Sequence[str]
    seed: int

    def run(self, problem: Problem, candidate: Candidate) -> NDArray[np.float64] | None:
        return problem.sensitivity(candidate, self.names, self.seed)


class TakeAdvice(NamedTuple):
    def run(self, problem: Problem, candidate: Candidate) -> Advice:
        return problem.advice(candidate)


class TakeFingerprint(NamedTuple):
    def run(self, problem: Problem, candidate: Candidate) -> str:
        return problem.fingerprint(candidate)


class MakeReplay(NamedTuple):
    seed: int

    def run(self, problem: Problem, candidate: Candidate) -> Replay | None:
        return problem.replay(candidate, self.seed)
