"""Runs a toy experiment, killing it at random points until it has finished. Prints the kills.

    python -m tests.runner.killer FOLDER SEED SEARCH...

It is a process of its own so that it can fork: an import for each attempt would take far longer.
"""

import os
import random
import signal
import sys
import traceback
from pathlib import Path

import experiments.report
from experiments import config
from experiments.problems import GAMES
from experiments.runner import driver
from experiments.runner.pacing import Pause
from experiments.runner.start import run_in
from experiments.store import journal
from tests.runner.helpers import SEARCHES, ShuffledBackend, toy_config, write_brief_report

CHANGES = ("open", "os.rename", "os.remove", "os.mkdir")


def die_before_file_operation(number, folder):
    def count(event, arguments):
        nonlocal number
        reading = event == "open" and arguments[1] == "r"
        if event in CHANGES and not reading and str(arguments[0]).startswith(str(folder)):
            number -= 1
            if number == 0:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)


def attempt(folder, experiment, workers):
    backend = ShuffledBackend(experiment.plan.problem, workers)

    def clock():
        return backend.now / 6

    run_in(folder, experiment, lambda *_: backend, pause=Pause(clock, None), clock=clock)


def kills_until_finished(folder, experiment, chance):
    for kills in range(200):
        operation, workers = chance.randint(1, 40 + 4 * kills), chance.randint(1, 4)
        if (child := os.fork()) == 0:
            try:
                die_before_file_operation(operation, folder)
                attempt(folder, experiment, workers)
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == 0:
            return kills
        assert code == -signal.SIGKILL
        if (folder / "manifest.json").exists():
            run = experiments.load(folder)
            assert run.state == "interrupted" or (folder / "best.yaml").exists()
    raise AssertionError("the run is getting nowhere")


if __name__ == "__main__":
    GAMES["toy"] = "tests.toy:Toy"
    experiments.report.write_report = write_brief_report
    driver._RANK_SECONDS = 4.0
    journal._MERGED_AT_ONCE = 3  # so that many kills fall in a merge
    root, chance = Path(sys.argv[1]), random.Random(int(sys.argv[2]))
    for name in sys.argv[3:]:
        experiment = config.load(toy_config(SEARCHES[name], pieces=8000))
        attempt(root / f"{name}-undisturbed", experiment, workers=1)
        print(kills_until_finished(root / name, experiment, chance))
