"""A command with places for values. It is split into words once, and never meets a shell."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from experiments.core.child import no_scratch
from experiments.core.processes import KEPT_OUTPUT, Program, ending, next_chunk, next_line
from experiments.problems.own.settings import LARGEST_SCORE, NO_SCORE
from tetrisai.errors import DASHES, InputError, match_name
from tetrisai.inputs import as_path
from tetrisai.usercode.errors import end_of
from tetrisai.usercode.files import Files, name_of

SEED, WEIGHTS_FILE = "seed", "weights_file"

_PLACE = re.compile(r"\{(\{[\w.-]+\})\}|\{([\w.-]+)\}")  # {{name}} stands for {name} itself
_SHELL = re.compile(r"\|\|?|&&?|;|<|[12]?>>?(&[12]|/dev/null)?")
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".jar", ".rb", ".pl", ".lua", ".r", ".jl", ".ps1")
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_NUMBER = re.compile(
    r"(?<![\w.])[-+]?(?:(?:\d[\d_]*\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|(?:nan|inf|infinity)\b)",
    re.ASCII | re.IGNORECASE,
)
# A decimal comma, or one between thousands, at the end of a text. It may also part two numbers.
_DOUBTFUL_COMMA = re.compile(r"(?<![\w.,])(\d+,\d+|\d{1,3}(,\d{3})+(\.\d*)?)$")


@dataclass(frozen=True)
class Command:
    template: tuple[str, ...]
    files: Mapping[int, str]  # the user's program and scripts: their names, by position

    @classmethod
    def parse(cls, given: str | Sequence[str], folder: Path) -> Self:
        words = _split(given) if isinstance(given, str) else list(given)
        if not words:
            raise InputError("expected a program and its arguments")
        if re.fullmatch(r"\w+=.*", words[0]):
            raise InputError(f"no shell runs this, so write 'env {words[0]} ...'")
        program, files = as_path(words[0]), {}
        if len(program.parts) > 1 or words[0].startswith("."):
            # A program that is installed, such as /usr/bin/python3, is every machine's own.
            if not (program.is_absolute() and _is_installed(program.name)):
                files[0] = name_of(program, folder)
        elif not _is_installed(words[0]) and os.path.isfile(folder / program):  # noqa: PTH113
            raise InputError(f"write ./{program} for the program in this folder")
        for position, word in enumerate(words[1:], 1):
            if word.lower().endswith(_SCRIPTS) and os.path.isfile(folder / word):  # noqa: PTH113
                files[position] = name_of(word, folder)
        return cls(tuple(words), files)

    def places(self, weights: Collection[str]) -> set[str]:
        """The names that it has places for, each of which must be known."""
        known, found = [*weights, SEED, WEIGHTS_FILE], set()
        for place in (place for word in self.template for place in _PLACE.finditer(word)):
            if (name := place[2]) in known:
                found.add(name)
            elif name and not name.isdigit() and not place.string[: place.start()].endswith("$"):
                proper = match_name(name, known, "place in the command")
                raise InputError(f"write {{{name}}} as {{{proper}}}")
        return found

    def words(self, values: Mapping[str, Any], files: Files | None = None) -> list[str]:
        """With the values in their places, and the paths at which its `files` now are."""

        def filled(place: re.Match[str]) -> str:
            if place[2] not in values:
                return place[1] or place[0]
            value = values[place[2]]
            return value if isinstance(value, str) else json.dumps(whole(value))

        words = [_PLACE.sub(filled, word) for word in self.template]
        for position, name in self.files.items():
            if files and (position == 0 or Path(words[position]).is_absolute()):
                words[position] = str(files.path(name))
        return words

    @contextmanager
    def running(
        self,
        values: Mapping[str, Any],
        weights_json: str,
        files: Files,
        read: Callable[[BufferedReader], bytes] = next_line,
    ) -> Iterator[Program]:
        """The program, which is stopped afterwards with all that it started."""
        with ExitStack() as cleanup:
            if any(f"{{{WEIGHTS_FILE}}}" in word for word in self.template):
                try:
                    path = Path(cleanup.enter_context(TemporaryDirectory()), "weights.json")
                    path.write_text(weights_json)
                except OSError as error:
                    raise no_scratch(error) from None
                values = {**values, WEIGHTS_FILE: str(path)}
            program = Program(self.words(values, files), self.template[0], read, files.place())
            cleanup.callback(program.stop)
            yield program

    def call(self, weights: Mapping[str, Any], seed: int, files: Files, timeout: float) -> float:
        """Run it once, and return the last number that it prints."""
        text = json.dumps({name: whole(value) for name, value in weights.items()})
        with self.running({**weights, SEED: seed}, text, files, next_chunk) as program:
            program.close_input()
            output = b""
            for chunk in program.messages(timeout):
                output = (output + chunk)[-KEPT_OUTPUT:]
            if code := program.process.returncode:
                raise program.fault(ending(code))
            try:
                return last_number(output.decode(errors="replace"))
            except InputError as error:
                raise program.fault(str(error)) from None


def last_number(output: str) -> float:
    """Digits within a word, as in x86, are no number."""
    for line in reversed(output.splitlines()):
        plain = _COLOUR.sub("", line).translate(DASHES)
        if numbers := list(_NUMBER.finditer(plain)):
            last = numbers[-1][0]
            if doubtful := _DOUBTFUL_COMMA.search(plain[: numbers[-1].end()]):
                raise InputError(f"printed {doubtful[0]}, in which the comma is ambiguous")
            score = float(last.lower().replace("_", "").replace("d", "e"))
            if not abs(score) <= LARGEST_SCORE:
                raise InputError(f"printed {last}, {NO_SCORE}")
            return score
    said = end_of(output).rpartition("\n")[2]
    raise InputError("printed no number" + (f", but {said[-80:]!r}" if said else ""))


def _is_installed(name: str) -> bool:
    """Windows looks in the current folder too, and then gives a relative path."""
    return Path(shutil.which(name) or "").is_absolute()


def _split(text: str) -> list[str]:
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
    return words


def whole(value: Any) -> Any:
    """3 for 3.0, which a program that expects a whole number would refuse."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e16
    return int(value) if is_whole else value
