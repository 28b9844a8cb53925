"""report.html: one file that needs nothing but a browser."""

import re
from dataclasses import asdict, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from experiments.core import formatting
from experiments.core.files import write_file
from experiments.report import listings
from experiments.report.markup import render
from experiments.report.plots import charts_of
from experiments.terminal import describe_progress
from tetrisai.inputs import dump_yaml

if TYPE_CHECKING:
    from experiments.results import Run

REPORT = "report.html"

_MOST_ROWS = 200
_MOST_CONFIG_CHARACTERS = 20_000


def write_report(run: "Run", path: Path | None = None) -> Path:
    """Write a run's report, by default into its folder, and return where it is."""
    path = path or run.path / REPORT
    write_file(path, render_report(run).encode(errors="backslashreplace"))
    return path


def render_report(run: "Run") -> str:
    charts = charts_of(run)
    return render(
        "report.html",
        run=run,
        # Progress is newer than the tables, and may name another leader than the page shows.
        progress=describe_progress(replace(run.progress, leader=None)),
        tiles=listings.tiles(run),
        charts=charts,
        candidates=listings.candidates_table(run, _MOST_ROWS),
        parameters=listings.parameters_table(run),
        replay=asdict(run.replay) if run.replay and run.replay.frames else None,
        config=_config_text(run),
        facts=_facts(run),
        plotly=_plotly() if charts else "",
    )


def _config_text(run: "Run") -> str:
    """The config as YAML. A long list of candidates is left to the file."""
    config = dict(run.config)
    if len(repr(config.get("search"))) > _MOST_CONFIG_CHARACTERS:
        del config["search"]
        return dump_yaml(config) + "# The search is too long to show here: see config.yaml.\n"
    return dump_yaml(config)


def _facts(run: "Run") -> dict[str, str]:
    manifest, progress = run.manifest, run.progress
    facts = {
        "Seed": str(manifest.seed),
        "Started": manifest.created.replace("T", " ").replace("+00:00", " UTC"),
        "Time": formatting.duration(progress.seconds),
        "Workers' CPU time": formatting.duration(progress.cpu_seconds),
        "Block size": formatting.count(manifest.block_size, run.unit),
        "tetrisai": manifest.version,
        "Commit": manifest.commit,
        **manifest.libraries,
    }
    return {name: value for name, value in facts.items() if value}


@cache
def _plotly() -> Markup:
    """plotly.js, as the Python package ships it."""
    script = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return Markup(re.sub("</(?=script)", r"<\\/", script))
