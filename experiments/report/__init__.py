"""Pictures and pages of a run. They draw on `Run` alone, and know no game."""

from experiments.report.page import write_report

__all__ = ["write_report"]
