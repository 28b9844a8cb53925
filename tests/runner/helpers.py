"""Searches to try the runner on, and ways to compare and to disturb its runs."""

import random
import re

import pandas as pd

from experiments.backends.base import Backend, Done
from experiments.core.files import write_file

SWEEP = {"method": "one_at_a_time", "parameters": {"a": [0, 1.5, 2], "b": [0.5, 1.2]}}
SEARCHES = {
    "sweep": SWEEP,
    "cma_es": {
        "method": "cma_es",
        "parameters": {"a": {}, "b": {}},
        "population": 4,
        "generations": 4,
    },
    "mirrored": {
        "method": "mirrored",
        "parameters": {"a": {}, "b": {}},
        "population": 4,
        "generations": 3,
    },
    "stages": SWEEP | {"then": {"method": "auto", "parameters": ["a", "b"], "budget": 20_000}},
    "learn": {"method": "learn", "fits": 3},
}
TABLES = ("candidates", "history", "parameters", "responses", "curves", "blocks")


def toy_config(search=SWEEP, **measure):
    measure = {"pieces": 16_000, **measure}
    return {"name": "toy", "problem": {"game": "toy"}, "measure": measure, "search": search}


def assert_same_tables(run, expected):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(run, name), getattr(expected, name), check_exact=True)
    pd.testing.assert_frame_equal(run.histograms(), expected.histograms(), check_exact=True)


def assert_same_search(run, expected):
    """The confirmation may differ, since it allows for the tests that a folder has had before."""
    for name in TABLES:
        tables = (getattr(each, name) for each in (run, expected))
        if name == "blocks":
            tables = (table[~table["stage"].str.startswith("confirm")] for table in tables)
        kept = (table.filter(regex="^(?!confirmed_|gain|evidence|status|use)") for table in tables)
        pd.testing.assert_frame_equal(*kept, check_exact=True)


def assert_same_results(run, expected):
    assert_same_tables(run, expected)
    assert (run.state, run.verdict, run.replay) == ("finished", expected.verdict, expected.replay)
    for name in ("summary.csv", "best.yaml", "leader.yaml"):
        assert (run.path / name).read_bytes() == (expected.path / name).read_bytes()


def write_brief_report(run):
    write_file(run.path / "report.html", f"<html>{run.state}</html>".encode())


def snapshot(folder):
    """Every visible file's content and time of writing."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def change_a_digit(path):
    """JSON is still JSON afterwards."""
    path.write_text(re.sub(r'("(seed|work_done)": \d+)', r"\g<1>7", path.read_text()))


class ShuffledBackend(Backend):
    """Finishes one task at a time, in a random order. Each takes a second by its own clock."""

    description = "a test's workers"
    workers = 1

    def __init__(self, problem, workers, job_seconds=0.1):
        self.problem, self.workers, self.job_seconds = problem, workers, job_seconds
        self.waiting, self.submitted = [], []
        self.random = random.Random(workers)
        self.now = 0.0

    def submit(self, ticket, jobs):
        self.waiting.append((ticket, jobs))
        self.submitted.append(jobs)

    def collect(self, timeout):
        self.now += 1
        if not self.workers:
            return []
        ticket, jobs = self.waiting.pop(self.random.randrange(len(self.waiting)))
        results = [job.run(self.problem, candidate) for job, candidate in jobs]
        return [Done(ticket, results, [self.job_seconds] * len(jobs))]

    def close(self):
        self.waiting.clear()
