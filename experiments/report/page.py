"""report.html: one file that needs nothing but a browser."""

import re
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from experiments.core import formatting
from experiments.core.files import write_file
from experiments.core.progress import Progress
from experiments.report import listings
from experiments.report.markup import render
from experiments.report.plots import charts_of
from experiments.report.style import DARK
from experiments.store.outputs import State, Status
from experiments.terminal import describe_progress
from experiments.terminal.answer import answer_of, baseline_name
from experiments.terminal.stages import stages_of
from tetrisai.inputs import dump_yaml

if TYPE_CHECKING:
    from experiments.results import Results

REPORT = "report.html"

_PROGRESS = re.compile(rb'<div id="standing">.*?</div>', re.DOTALL)
_MOST_ROWS = 200
_MOST_CONFIG_CHARACTERS = 20_000


def write_report(run: "Results", path: Path | None = None) -> Path:
    """Write a run's report, by default into its folder, and return where it is."""
    path = path or run.path / REPORT
    write_file(path, render_report(run).encode(errors="backslashreplace"))
    return path


def restate(folder: Path, status: Status) -> None:
    """Bring the progress on an unfinished run's report up to date, without drawing it again."""
    with suppress(FileNotFoundError):
        page, progress = (folder / REPORT).read_bytes(), _progress(status.state, status.progress)
        write_file(folder / REPORT, _PROGRESS.sub(lambda _: progress.encode(), page, count=1))


def render_report(run: "Results") -> str:
    contents = contents_of(run)
    return render("report.html", **contents, plotly=_plotly() if contents["charts"] else "")


def contents_of(run: "Results", *, brief: bool = False) -> dict[str, Any]:
    """What the page's template shows of a run."""
    return {
        "run": run,
        "baseline": baseline_name(run),
        "answer": run.verdict and answer_of(run, run.verdict),
        "progress": _progress(run.state, run.progress),
        "tiles": listings.tiles(run),
        "charts": charts_of(run, brief=brief),
        "dark": DARK,
        "candidates": listings.candidates_table(run, _MOST_ROWS),
        "failures": listings.failures_table(run, _MOST_ROWS),
        "stages": listings.stages_table(run),
        "parameters": {stage.heading: listings.parameters_table(stage) for stage in stages_of(run)},
        "replay": asdict(run.replay) if run.replay and run.replay.frames else None,
        "config": _config_text(run),
        "facts": _facts(run),
    }


def _progress(state: State, progress: Progress) -> Markup:
    line = describe_progress(progress)
    now = datetime.now(UTC).replace(microsecond=0)
    html = render("progress.html", state=state, share=progress.share_done, progress=line, now=now)
    return Markup(html)


def _config_text(run: "Results") -> str:
    """The config as YAML. A long list of candidates is left to the file."""
    config = dict(run.config)
    if len(repr(config.get("search"))) > _MOST_CONFIG_CHARACTERS:
        del config["search"]
        return dump_yaml(config) + "# The search is too long to show here: see config.yaml.\n"
    return dump_yaml(config)


def _facts(run: "Results") -> dict[str, str]:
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
    from plotly.offline import get_plotlyjs

    return Markup(re.sub("</(?=script)", r"<\\/", get_plotlyjs()))
