"""Lines to and from the person at the terminal."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from tetrisai.errors import InputError, spelling_of
from tetrisai.inputs import printable

Answer = TypeVar("Answer")


class Dialogue:
    """Every question raises `EOFError` if the input ends, or if the answer is to quit."""

    def __init__(self) -> None:
        self.console = Console(soft_wrap=True)

    def say(self, words: str, style: str = "") -> None:
        self.console.print(Text(printable(words), style))

    def ask(self, question: str, read: Callable[[str], Answer], default: str = "") -> Answer:
        """Ask until `read` accepts the answer, and pass on what it has against the others."""
        prompt = printable(f"{question} [{default}]: " if default else f"{question}: ")
        while True:
            try:
                answer = input(prompt).lstrip("\ufeff").strip()
            except (EOFError, KeyboardInterrupt):
                self.console.print()  # ends the prompt's line
                raise
            if not sys.stdin.isatty():  # nothing has echoed the answer
                self.say(answer)
            if answer.casefold() in ("q", "quit", "exit"):
                raise EOFError
            try:
                return read(answer or default)
            except InputError as error:
                self.say(f"Sorry, {error}{'' if str(error).endswith('?') else '.'}", "yellow")

    def choose(self, question: str, options: Sequence[str], default: str = "") -> str:
        """One of `options`, which may be cut short."""
        return self.ask(f"{question} ({'/'.join(options)})", lambda a: pick(a, options), default)


def pick(answer: str, options: Sequence[str]) -> str:
    """The one of `options` that begins with `answer`, in any spelling."""
    begun = [name for name in options if spelling_of(name).startswith(spelling_of(answer))]
    if len(begun) != 1:
        raise InputError(f"choose from {', '.join(options)}")
    return begun[0]
