import pytest

from experiments import config
from experiments.runner.lab import probe
from experiments.runner.pacing import Pause
from experiments.runner.start import run_in
from tests.runner.helpers import SWEEP, ShuffledBackend, toy_config, write_brief_report
from tests.toy import Toy, ToyFitter


@pytest.fixture(autouse=True)
def brief_report(monkeypatch):
    """Drawing the real report would take most of the time of these tests."""

    monkeypatch.setattr("experiments.report.write_report", write_brief_report)
    # So would drawing up the tables at every turn, which costs nothing by a test's clock.
    monkeypatch.setattr("experiments.runner.driver._RANK_SECONDS", 20.0)


@pytest.fixture
def played(monkeypatch):
    """A list that gets an entry for each block, step of a fit or sensitivity that is worked out.

    What the audit of a resumed run plays is left out.
    """
    calls = []

    def record(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.append(name) or method(*given))

    record(Toy, "play")
    record(Toy, "sensitivity")
    record(ToyFitter, "advance")

    def unrecorded(*given):
        before = len(calls)
        sums = yield from probe(*given)
        del calls[before:]
        return sums

    monkeypatch.setattr("experiments.runner.audit.probe", unrecorded)
    return calls


@pytest.fixture
def run_shuffled(toy_game, tmp_path):
    """Runs the toy on a `ShuffledBackend`, by its clock. Returns the run and the backend."""

    def run(search=SWEEP, *, workers=1, time_limit=None, observer=None, **measure):
        experiment = config.load(toy_config(search, **measure))
        backend = ShuffledBackend(experiment.plan.problem, workers)

        def clock():
            return backend.now

        options = {"pause": Pause(clock, time_limit), "observer": observer, "clock": clock}
        return run_in(tmp_path / "run", experiment, lambda *_: backend, **options), backend

    return run
