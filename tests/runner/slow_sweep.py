"""`python -m experiments.sweep` on another host, with a toy that takes time over each block."""

import socket
import sys
import time

import experiments.report
from experiments.problems import GAMES
from experiments.sweep import main
from tests.runner.helpers import write_brief_report
from tests.toy import Toy


class SlowToy(Toy):
    def play(self, *block):
        time.sleep(0.1)
        return super().play(*block)


if __name__ == "__main__":
    GAMES["toy"] = "tests.runner.slow_sweep:SlowToy"
    experiments.report.write_report = write_brief_report
    socket.gethostname = lambda: "node-17"
    sys.exit(main())
