"""`experiments.Run`: a run's results, with the report's ways of showing them."""

import os
from pathlib import Path

from experiments.presentation.view import View
from experiments.report.export import export
from experiments.report.page import run_html
from experiments.report.plots import Plots
from experiments.results import Results
from tetrisai.inputs import as_path


class Run(Results):
    """A run as it was when loaded. Get one from `experiments.run` or `experiments.load`."""

    @property
    def plot(self) -> Plots:
        """The figures of the report."""
        return Plots(View.of(self))

    def export(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write weights.json, each table as Markdown and LaTeX, and each figure as SVG.

            run.export("paper/tuning")

        The folder is made if need be. Returns the files.
        """
        return export(self, as_path(folder))

    def _repr_html_(self) -> str:
        return run_html(self)


def load(folder: str | os.PathLike[str]) -> Run:
    """Open the results in a folder, whether the run has finished, has stopped or is still going."""
    return Run.load(folder)
