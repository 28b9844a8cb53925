"""A user's function or command as a problem: a block is a few calls, each with its own seed."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from experiments.core.files import short_hash
from experiments.core.instances import INSTANCE, Call
from experiments.core.jobs import FLAKY_FACTOR
from experiments.core.masking import shown_command
from experiments.core.problem import Candidate, Parameter, Played, Sums
from experiments.core.processes import TimedOut
from experiments.core.sections import Measure
from experiments.problems.own.calls import SEEDS, Calls
from experiments.problems.own.command import SEED, Command, Side
from experiments.problems.own.function import load_function, read_function
from experiments.problems.own.settings import CPU_SECONDS, OwnSettings, values_of
from tetrisai.errors import InputError, RunError, shorten, under
from tetrisai.usercode.code import Code
from tetrisai.usercode.files import Files
from tetrisai.usercode.pulse import beat

_SEED_STRIDE = 1_327_217_885  # odd, so no seed comes twice in a block; 2³¹ over the golden ratio

# In a child process. The same function on other instances comes as a problem of its own.
_functions: dict[str, Callable[..., Sums]] = {}


class OwnProblem(Calls):
    Settings = OwnSettings
    sides: tuple[Side, ...] = (Side(),)
    unretried: tuple[type[Exception], ...] = (TimedOut, RunError)

    def __init__(self, settings: OwnSettings, measure: Measure, folder: Path) -> None:
        super().__init__(settings, measure, folder, is_timed=settings.score == CPU_SECONDS)
        self._code: Code | Command
        self._unused: dict[str, str] = {}  # the weights that a command has no place for, and why
        self._arguments = [*(side.argument for side in self.sides), SEED]
        self._arguments += [INSTANCE] * bool(self.instances)
        with under("problem", "files"):
            self._files = Files.read(self.folder, settings.files)
        if settings.function is not None:
            code = self._take_function(settings.function, self.folder)
        else:
            code = self._take_command(settings.command or "", settings.weights, self.folder)

        self.timeout: float = settings.timeout
        if settings.score:
            code["score"] = settings.score
        if self.calling.is_timed:
            code["timeout"] = self.timeout  # which is part of the score
            self.metric = replace(self.metric, label="CPU seconds", bounds=(0.0, math.inf))
        self.game = {"game": "own", **code, "better": settings.better, **self.game}
        self.wording = replace(self.wording, baseline=self.wording.baseline or self.title)
        with under("problem"):
            self.calling = replace(self.calling, env=values_of(settings.env))
        codes = tuple(settings.exit_codes or [0])
        self.reading = self.reading._replace(source=settings.score or "", exit_codes=codes)

    def parameters(self, pattern: str) -> list[Parameter]:
        found = super().parameters(pattern)
        if "*" not in pattern and (name := found[0].name) in self._unused:
            raise InputError(self._unused[name])
        return [parameter for parameter in found if parameter.name not in self._unused]

    def outside_code(self, candidate: Candidate) -> str:
        return self._code.label if isinstance(self._code, Code) else self._code.template[0]

    def load(self) -> None:
        _ = self._call

    def play(
        self, candidate: Candidate, estimator: str, seed: int, size: int, call: Call | None = None
    ) -> Played:
        work = partial(self._files.undisturbed, partial(self._play, candidate, seed, size, call))
        files = call and self.instances and self.instances[call.instance].files
        return files.undisturbed(work) if files else work()

    def _play(self, candidate: Candidate, seed: int, size: int, call: Call | None) -> Played:
        given = self.instances[call.instance : call.instance + 1] if call else []
        instance = [each.given(self._files.place()) for each in given]
        limit = {"limit": call.limit} if call and self.calling.is_timed else {}
        # To try a whole block again is no cure where one of its many calls nearly always fails.
        retries = self.calling.retries * FLAKY_FACTOR if size > 1 else 0
        call_on = partial(self._persist, retries, [candidate.weights])
        seeds = islice(self._seeds(seed), size)
        return self.block_of([call_on(each, *instance, **limit) for each in seeds], call)

    def _seeds(self, seed: int) -> Iterator[int]:
        return (each % SEEDS for each in count(seed, _SEED_STRIDE))

    def _persist(self, retries: int, *arguments: object, **limit: float) -> Sums:
        while True:
            beat()
            try:
                return self._call(*arguments, **limit)
            except Exception as error:
                if (retries := retries - 1) < 0 or isinstance(error, self.unretried):
                    raise

    def _take_function(self, given: str | Callable[..., Any], folder: Path) -> dict[str, Any]:
        """Returns what tells it from any other function."""
        with under("problem", "function"):
            self._code = code = read_function(given, folder, self._files, self._arguments)
        self.title, self._files = code.label, code.files
        return {"function": code.label, "files": code.digests}

    def _take_command(
        self, given: str | list[str], weights: Mapping[str, Any], folder: Path
    ) -> dict[str, Any]:
        """Returns what tells it from any other command."""
        own = [side.prefix + name for side in self.sides for name in weights]
        instance = [INSTANCE] * bool(self.instances)
        if taken := {*own} & {SEED, *instance, self.sides[0].file}:
            key = ("problem", "weights", min(taken))
            raise InputError("a command has another use for this name", key)
        with under("problem", "command"):
            self._code = command = Command.parse(given, folder, [*own, *instance], self.sides)
            self._files, digests = command.read(folder, self._files)
            places = command.places()
            for name in weights:
                ways = [(side.prefix + name, side.file) for side in self.sides]
                if lacking := [each for each in ways if not places.intersection(each)]:
                    self._unused[name] = "the command has neither {{{}}} nor {{{}}}".format(
                        *lacking[0]
                    )
                    if len(lacking) < len(ways):
                        raise InputError(self._unused[name])
            if self.instances and INSTANCE not in places:
                raise InputError(f"there are instances, so it needs the place {{{INSTANCE}}}")
        self.title = shorten(shown_command(command.template))
        return {"command": list(command.template), **digests}

    @cached_property
    def _call(self) -> Callable[..., Sums]:
        code, reading = self._code, self.reading
        if isinstance(code, Command):
            return partial(code.call, files=self._files, timeout=self.timeout, reading=reading)
        if (key := short_hash(code.label, code.digests, reading)) not in _functions:
            _functions[key] = load_function(code, reading, self._arguments)
        return _functions[key]
