"""The command `tetrisai`. It lives here because the game never imports the runner."""

import sys
from functools import partial

from tetrisai import cli
from tetrisai.cli.command import Command, dispatch

COMMANDS = {
    "sweep": Command("experiments.sweep", "run or resume an experiment"),
    "explain": Command("experiments.explaining", "say why a run's winner wins, and what it lacks"),
    "report": Command("experiments.report.__main__", "say how a run stands; rebuild its report"),
    "serve": Command("experiments.web.serve", "open the workbench in a browser"),
    **cli.COMMANDS,
    "duel": Command("experiments.duels.__main__", "play Connect Four or YWF in the terminal"),
}

main = partial(dispatch, COMMANDS, "tetrisai")

if __name__ == "__main__":
    sys.exit(main())
