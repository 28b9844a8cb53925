from types import SimpleNamespace

import pytest

from benchmarks.runner import costs
from benchmarks.runner.simulation import Recording, SimulatedCluster
from experiments import config
from experiments.core.jobs import PlayBlock
from tests.runner.helpers import toy_config


@pytest.fixture
def still_clock(monkeypatch):
    """The driver takes no time and a block takes a second, so that every figure is exact."""
    still = SimpleNamespace(process_time=lambda: 0.0)
    monkeypatch.setattr("benchmarks.runner.simulation.time", still)
    monkeypatch.setattr(Recording, "seconds", lambda *_: 1.0)


def test_simulated_tasks_wait_for_the_driver_and_for_a_free_worker(toy_game, still_clock):
    problem = config.load(toy_config()).plan.problem
    cluster = SimulatedCluster(Recording(problem), workers=2, task_seconds=0.25)
    for ticket, blocks in enumerate([3, 1, 1]):
        cluster.submit(ticket, [(PlayBlock("count", 0, 1, False), problem.baseline)] * blocks)
    assert (cluster.collect(timeout=0.25), cluster.clock()) == ([], 1.0)
    ends = [(cluster.collect(timeout=9)[0].ticket, cluster.clock()) for _ in range(3)]
    assert ends == [(1, 1.5), (2, 2.5), (0, 3.25)]


@pytest.mark.parametrize(("workers", "low", "high"), [(1, 1, 1), (10, 0.8, 1), (1000, 0, 0.2)])
def test_busy_is_the_share_of_time_in_blocks_that_were_asked_for(
    toy_game, still_clock, tmp_path, workers, low, high
):
    experiment = config.load(toy_config(pieces=32_000, racing=False, estimator="splitting"))
    result = costs.simulate(experiment, tmp_path, Recording(experiment.plan.problem), workers, 0)
    assert low <= round(result.busy, 6) <= high
    assert result.busy == pytest.approx(len(result.run.blocks) / workers / result.seconds)
