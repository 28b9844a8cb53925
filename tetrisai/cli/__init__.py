"""The game's command line. Each command is a module with `add_arguments` and `run`."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

from tetrisai.cli import bench, play, rank, watch
from tetrisai.cli.signals import Stopped, stopping_on_signals
from tetrisai.errors import InputError
from tetrisai.inputs import printable

_COMMANDS = {"play": play, "rank": rank, "watch": watch, "bench": bench}
_REFUSED = 2
_SIGNALLED = 128  # plus the signal's number, as in a shell


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    options = _parser().parse_args(arguments)
    try:
        try:
            with stopping_on_signals():
                _COMMANDS[options.command].run(options)
        finally:
            sys.stdout.flush()
    except InputError as error:
        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return _REFUSED
    except Stopped as stopped:
        return _SIGNALLED + stopped.number
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGNALLED + signal.SIGPIPE
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tetrisai", description="A Tetris player.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        summary = module.__doc__
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    return parser
