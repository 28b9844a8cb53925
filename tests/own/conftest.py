import sys

import pytest

import experiments
from experiments import report
from tests.runner.helpers import write_brief_report


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return tmp_path


@pytest.fixture
def sweep(here, monkeypatch):
    """Runs a problem inline, without the cost of a report."""
    monkeypatch.setattr(report, "write_report", write_brief_report)

    def run(problem, search=None, out="out", time_limit=None, **measure):
        config = {"problem": problem, "measure": {"games": 8, **measure}, "search": search}
        options = {"backend": "inline", "progress": False, "time_limit": time_limit}
        return experiments.run(config, out=out, **options)

    return run
