"""The sweep's command line, with a toy game whose workers can be held up in the middle of a run."""

import itertools
import os
import sys
import time
from pathlib import Path

from tests.toy import Toy

GAME = "tests.cluster.gated:Gated"
CONFIG = {
    "seed": 1,
    "problem": {"game": "gated"},
    "measure": {"pieces": 64_000, "estimator": "count", "racing": False},
    "search": {"method": "grid", "parameters": {"a": [0.5, 1.5, 2, 3], "b": [0.5, 1, 1.5]}},
}

_blocks = itertools.count()


class Gated(Toy):
    """After its first blocks, a worker waits while there is a file `hold` in the folder $GATE."""

    def play(self, *arguments):
        gate = Path(os.environ.get("GATE", os.devnull))
        if next(_blocks) >= 3 and (gate / "hold").exists():
            (gate / f"held-{os.getpid()}").touch()
            while (gate / "hold").exists():
                time.sleep(0.1)
        return super().play(*arguments)


def tables(folder):
    """All the numbers of a finished run."""
    import experiments

    run = experiments.load(folder)
    assert run.state == "finished"
    return run.candidates.to_csv(), sorted(run.blocks.to_csv(index=False).splitlines()), run.verdict


def register():
    from experiments.problems import GAMES

    GAMES["gated"] = GAME


if __name__ == "__main__":
    from experiments import sweep

    register()
    sys.exit(sweep.main())
