"""A command with places for values. It is split into words once, and never meets a shell."""

import json
import math
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from io import BufferedReader
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from experiments.core.child import no_scratch
from experiments.core.instances import CUT, INSTANCE
from experiments.core.masking import SCRIPTS
from experiments.core.problem import TOTAL, Sums
from experiments.core.processes import Program, TimedOut, ending, next_chunk, next_line
from experiments.problems.own.reading import Reading
from tetrisai.errors import InputError, match_name, shorten
from tetrisai.inputs import as_path
from tetrisai.usercode.files import Files, name_of

SEED, WEIGHTS_FILE = "seed", "weights_file"

_SHELL = re.compile(r"\|\|?|&&?|;|<|[12]?>>?(&[12]|/dev/null)?")
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_SLIP = 0.8  # the likeness of a name with a letter or two wrong
_PENALTY = 2  # times the seconds at which a call was stopped, as in the SAT competitions' PAR2
_UNLISTED = ", which is not among its `exit_codes`"


class Side(NamedTuple):
    """What a call's set of weights is known by."""

    argument: str = "weights"  # of a function
    prefix: str = ""  # of the places of its weights
    file: str = WEIGHTS_FILE  # the place of its JSON file


@dataclass(frozen=True)
class Command:
    template: tuple[str, ...]
    names: tuple[str, ...]  # that may have a place in it
    files: Mapping[int, str]  # the user's program and scripts: their names, by position
    programs: Mapping[int, str]  # those that it starts through another, such as nice or env
    sides: Sequence[Side]

    @classmethod
    def parse(
        cls,
        given: str | Sequence[str],
        folder: Path,
        places: Collection[str],
        sides: Sequence[Side] = (Side(),),
    ) -> Self:
        """It may have these `places`, beside those of its seed and of its sides' files."""
        names = (*places, SEED, *(side.file for side in sides))
        words = _split(given, names) if isinstance(given, str) else list(given)
        if not words:
            raise InputError("expected a program and its arguments")
        if setting := re.fullmatch(r"(\w+)=.*", words[0]):
            raise InputError(
                f"no shell runs this; set {setting[1]} before you start, "
                f"and name it as 'env: [{setting[1]}]' under problem (problem.env)"
            )
        program, files, programs = as_path(words[0]), {}, {}
        if len(program.parts) > 1 or words[0].startswith("."):
            if not _is_every_machines(program):
                files[0] = name_of(program, folder)
        elif not _is_installed(words[0]) and os.path.isfile(folder / program):  # noqa: PTH113
            raise InputError(f"write ./{program} for the program in this folder")
        for position, (before, word) in enumerate(pairwise(words), 1):
            if word.lower().endswith(SCRIPTS) and os.path.isfile(folder / word):  # noqa: PTH113
                files[position] = name_of(word, folder)
            elif not before.startswith(("-o", "--out")):  # a compiler's output is not its input
                # It may be the first word for `sh -c`, or an option's value, as in cmd=./engine.
                for name in {word, word.partition(" ")[0].rpartition("=")[2]}:
                    if _is_program(folder / name) and not _is_every_machines(Path(name)):
                        programs[position] = name_of(name, folder)
        return cls(tuple(words), names, files, programs, sides)

    def read(self, folder: Path, listed: Files) -> tuple[Files, dict[str, Any]]:
        """All the files that it needs, and their hashes as a run's identity has them."""
        files = listed | Files.read(folder, self.files.values())
        programs = Files.read(folder, self.programs.values())
        digests = {"programs": programs.digests} if self.programs else {}
        return files | programs, {"files": files.digests, **digests}

    def places(self) -> set[str]:
        """The names that it has places for, each of which must be known."""
        found = set()
        for place in (place for word in self.template for place in self._place.finditer(word)):
            if (name := place[2]) in self.names:
                found.add(name)
            elif name == INSTANCE:
                raise InputError(f"{{{INSTANCE}}} needs `instances` under problem")
            elif name and self._is_slip(name) and not place.string[: place.start()].endswith("$"):
                proper = match_name(name, self.names, "place in the command")
                raise InputError(f"write {{{name}}} as {{{proper}}}")
        return found

    def words(self, values: Mapping[str, Any], files: Files) -> list[str]:
        """With the values in their places, and the paths at which its `files` now are."""

        def filled(place: re.Match[str]) -> str:
            return _written(values[place[2]]) if place[2] in values else place[1] or place[0]

        words = [self._place.sub(filled, word) for word in self.template]
        if words[0].lower().endswith((".bat", ".cmd")):  # which Windows hands to a shell
            for name in sorted(self.places() & values.keys()):
                if re.search(r'[&|<>^%"\n]', text := _written(values[name])):
                    raise InputError(f"a batch file would not get {shorten(text)!r} as it is")
        for position, name in {**self.files, **self.programs}.items():
            given = Path(words[position])
            if position == 0 or (given.is_absolute() and given.name == Path(name).name):
                words[position] = str(files.path(name))
        return words

    def _is_slip(self, text: str) -> bool:
        """Other text in braces is meant for the program, as in JSON, awk or a{3}."""
        is_word = re.fullmatch(r"[\w.-]+", text) and not text.isdigit()
        names = [name.casefold() for name in self.names if not name.isidentifier()]
        return bool(is_word or get_close_matches(text.casefold(), names, 1, _SLIP))

    @cached_property
    def _place(self) -> re.Pattern[str]:
        """{name}, or {{name}}, which stands for {name} itself."""
        known = "|".join(map(re.escape, self.names))
        return re.compile(rf"\{{(\{{(?:{known}|[\w.-]+)\}})\}}|\{{({known}|[^{{}}\"]+)\}}")

    @contextmanager
    def running(
        self,
        values: Mapping[str, Any],
        written: Mapping[str, str],
        files: Files,
        read: Callable[[BufferedReader], bytes] = next_line,
        is_timed: bool = False,
    ) -> Iterator[Program]:
        """The program, which is stopped afterwards with all that it started.

        `written` has the texts of the files that it may have places for.
        """
        with ExitStack() as cleanup:
            for place, text in written.items():
                if any(f"{{{place}}}" in word for word in self.template):
                    values = {**values, place: _in_file(text, cleanup)}
            words, name = self.words(values, files), self.template[0]
            program = Program(words, name, read, files.place(), is_timed=is_timed)
            cleanup.callback(program.stop)
            yield program

    def call(
        self,
        players: Sequence[Mapping[str, Any]],
        seed: int,
        *instance: object,
        files: Files,
        timeout: float,
        reading: Reading,
        limit: float = math.inf,
    ) -> Sums:
        """Run it once, and read its scores. If it is timed, it is cut short at the `limit`."""
        values, written = {SEED: seed, **dict(zip([INSTANCE], instance, strict=False))}, {}
        for side, weights in zip(self.sides, players, strict=True):
            written[side.file] = json.dumps({name: whole(each) for name, each in weights.items()})
            values = {side.prefix + name: each for name, each in weights.items()} | values
        with self.running(values, written, files, next_chunk, reading.is_timed) as program:
            program.close_input()
            try:
                output = reading.telling_part(program.messages(timeout, limit))
            except TimedOut:
                if not reading.is_timed:
                    raise
                seconds = limit if (spent := program.cpu_seconds) > limit else max(timeout, spent)
                return {TOTAL: _PENALTY * seconds, CUT: 1}
            if (code := program.process.returncode) not in reading.exit_codes:
                raise program.fault(ending(code) + _UNLISTED * (code > 2 or code == 0))
            try:
                return reading.of_output(output, program.cpu_seconds)
            except InputError as error:
                raise program.fault(str(error)) from None


def _in_file(text: str, cleanup: ExitStack) -> str:
    try:
        path = Path(cleanup.enter_context(TemporaryDirectory()), "weights.json")
        path.write_text(text)
    except OSError as error:
        raise no_scratch(error) from None
    return str(path)


def _written(value: Any) -> str:
    if isinstance(value := whole(value), float):
        return f"{Decimal(repr(float(value))):f}"  # argparse would take -5e-05 for an option
    return str(value) if isinstance(value, str | Path) else json.dumps(value)


def _is_program(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if path.is_file() and os.access(path, os.X_OK):  # as every file is, on some disks
            with path.open("rb") as file:
                return file.read(4).startswith(_PROGRAM_STARTS)
    return False


def _is_every_machines(program: Path) -> bool:
    """Such as /usr/bin/python3."""
    return program.is_absolute() and _is_installed(program.name)


def _is_installed(name: str) -> bool:
    """Windows looks in the current folder too, and then gives a relative path."""
    return Path(shutil.which(name) or "").is_absolute()


def _split(text: str, names: Sequence[str]) -> list[str]:
    """A place stays whole, even if its name has a space or a quotation mark."""
    places = {chr(0xF0000 + number): f"{{{name}}}" for number, name in enumerate(names)}
    for stand_in, place in places.items():  # a character for private use
        text = text.replace(place, stand_in)
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # a backslash is part of a path
    try:
        words = list(lexer)
    except ValueError as error:
        raise InputError(f"cannot split this into words: {str(error).lower()}") from None
    for word in filter(_SHELL.fullmatch, words):
        if f" {word} " in f" {text} ":  # and not in quotes
            raise InputError(f"no shell runs this, so '{word}' would not work; put it in a script")
    return [word.translate(str.maketrans(places)) for word in words]


def whole(value: Any) -> Any:
    """3 for 3.0, which a program that expects a whole number would refuse."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e16
    return int(value) if is_whole else value
