"""How every command is run, and how it ends.

A command is a module with `add_arguments(parser)` and `run(options)`, which returns an exit code
or None for success. It catches no error of its own: each has its exit code here.
"""

import _thread
import argparse
import io
import os
import signal
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, TypeVar

from tetrisai.errors import InputError, RunError
from tetrisai.inputs import printable_lines

Value = TypeVar("Value")

FAILED, REFUSED = 1, 2
# As a shell reports the signals. Windows has no SIGPIPE, which is 13 elsewhere.
INTERRUPTED, TERMINATED, PIPE_CLOSED = 128 + signal.SIGINT, 128 + signal.SIGTERM, 128 + 13
_RETRY_SECONDS = 0.005


class Command(NamedTuple):
    module: str  # imported only if the command is chosen
    summary: str


def execute(module: str, arguments: Sequence[str] | None = None) -> int:
    """Run the command in `module`, as `python -m` does. Returns the exit code."""
    program = f"python -m {module.removesuffix('.__main__')}"
    return _exit_code(lambda: _run(module, program, arguments))


def dispatch(
    commands: Mapping[str, Command], program: str, arguments: Sequence[str] | None = None
) -> int:
    """Run the one of `commands` that the first argument names. Returns the exit code."""
    words = sys.argv[1:] if arguments is None else arguments

    def choose_and_run() -> int | None:
        parser = argparse.ArgumentParser(program, description="A tuning lab for game evaluators.")
        parser.add_argument("--version", action="store_true", help="print the version")
        choices = parser.add_subparsers(dest="command", metavar="COMMAND")
        for name, command in commands.items():
            choices.add_parser(name, help=command.summary)
        _name_the_manual(parser)
        chosen = parser.parse_args(words[:1])
        if chosen.version:
            print("tetrisai", import_module("importlib.metadata").version("tetrisai"))
            return None
        if not chosen.command:
            parser.error(f"name a command: {', '.join(commands)}")
        return _run(commands[chosen.command].module, f"{program} {chosen.command}", words[1:])

    return _exit_code(choose_and_run)


def argument_type(convert: Callable[[str], Value]) -> Callable[[str], Value]:
    """Make argparse show our message, which it would replace with one of its own."""

    def converted(text: str) -> Value:
        try:
            return convert(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return converted


def _run(module: str, program: str, arguments: Sequence[str] | None) -> int | None:
    command = import_module(module)
    parser = argparse.ArgumentParser(program, description=(command.__doc__ or "").split("\n\n")[0])
    command.add_arguments(parser)
    _name_the_manual(parser)
    # `refuse` is for options that are wrong only together.
    options = parser.parse_args(arguments, argparse.Namespace(refuse=parser.error))
    code: int | None = command.run(options)
    return code


def _name_the_manual(parser: argparse.ArgumentParser) -> None:
    package = Path(__file__).resolve().parents[1]
    root = package / "manual" if (package / "manual").is_dir() else package.parent  # or a checkout
    places = f"Manual: {root / 'docs'}\nNotebook: {root / 'results/analysis.ipynb'}"
    if parser.formatter_class is argparse.HelpFormatter:  # which would break a path into lines
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.description = textwrap.fill(parser.description or "")
        parser.epilog = textwrap.fill(parser.epilog or "")
    parser.epilog = f"{parser.epilog or ''}\n\n{places}".lstrip()


def _exit_code(action: Callable[[], int | None]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name need not fit the locale
    try:
        try:
            with stopping_on_signals():
                return action() or 0
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt as stop:
        return TERMINATED if isinstance(stop, Terminated) else INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except SystemExit as request:
        if isinstance(request.__context__, BrokenPipeError):  # rich's answer to a closed pipe
            return PIPE_CLOSED
        raise
    except (InputError, RunError, OSError) as error:
        print(f"error: {printable_lines(error)}", file=sys.stderr)
        return REFUSED if isinstance(error, InputError) else FAILED


class Terminated(KeyboardInterrupt):
    """SIGTERM told the command to end."""


def _interrupt_soon(number: signal.Signals) -> None:
    time.sleep(_RETRY_SECONDS)
    _thread.interrupt_main(number)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Makes Ctrl-C and SIGTERM unwind a command, so that it can print its scores and tidy up."""

    def terminate(*_: object) -> None:
        raise Terminated

    def send_again(unraisable: "sys.UnraisableHookArgs") -> None:
        # While numba compiles, a signal can land in a callback from LLVM, which cannot raise.
        if isinstance(stop := unraisable.exc_value, KeyboardInterrupt):
            number = signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT
            # A `Thread` would wait here for its start, and the signal might land in this hook.
            _thread.start_new_thread(_interrupt_soon, (number,))
        else:
            previous_hook(unraisable)

    with ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():  # no other hears of signals
            previous_hook, sys.unraisablehook = sys.unraisablehook, send_again
            restoring.callback(setattr, sys, "unraisablehook", previous_hook)
            previous = signal.signal(signal.SIGTERM, terminate)
            restoring.callback(signal.signal, signal.SIGTERM, previous)
        yield
