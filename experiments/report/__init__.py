"""Pictures and pages of a run. They draw on a run's `Results` alone, and know no game."""

from experiments.report.page import restate, write_report

__all__ = ["restate", "write_report"]
