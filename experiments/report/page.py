"""report.html: one file that needs nothing but a browser. And how a run looks in a notebook."""

import re
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import Markup

from experiments.core.files import write_file
from experiments.core.masking import shown_config
from experiments.presentation import listings
from experiments.presentation.answer import answer_of, tiles
from experiments.presentation.explanation import explanation_of, invitation
from experiments.presentation.view import View
from experiments.report.markup import render
from experiments.report.plots import charts_of
from experiments.results import Results
from experiments.store.outputs import Status
from tetrisai.inputs import dump_yaml

REPORT = "report.html"

_PROGRESS = re.compile(rb'<div id="standing">.*?</div>', re.DOTALL)
_MOST_ROWS, _ROWS_IN_A_NOTEBOOK = 200, 10
_MOST_CONFIG_CHARACTERS = 20_000


def write_report(run: Results, path: Path | None = None) -> Path:
    """Write a run's report, by default into its folder, and return where it is."""
    path = path or run.path / REPORT
    write_file(path, render_report(run).encode(errors="backslashreplace"))
    return path


def restate(folder: Path, status: Status) -> None:
    """Bring the progress on an unfinished run's report up to date, without drawing it again."""
    with suppress(FileNotFoundError):
        page = (folder / REPORT).read_bytes()
        progress = render("progress.html", run=status, now=datetime.now(UTC)).encode()
        write_file(folder / REPORT, _PROGRESS.sub(lambda _: progress, page, count=1))


def render_report(run: Results) -> str:
    contents = contents_of(View.of(run))
    plotly = _plotly() if contents["charts"] else ""
    return render("report.html", **contents, plotly=plotly, now=datetime.now(UTC))


def run_html(run: Results) -> str:
    view = View.of(run)
    table = listings.candidates_table(view, view.leading(_ROWS_IN_A_NOTEBOOK))
    return render(
        "run.html", run=run, answer=answer_of(view), table=table, explanation=explanation_of(view)
    )


def contents_of(view: View, *, brief: bool = False) -> dict[str, Any]:
    """What the page's template shows of a run."""
    run = view.run
    return {
        "run": run,
        "answer": answer_of(view),
        "best": _best_file(run),
        "tiles": list(tiles(view)),
        "charts": charts_of(view, brief=brief),
        "explanation": explanation_of(view),
        "invitation": invitation(view),
        "candidates": listings.candidates_table(view, view.leading(_MOST_ROWS)),
        "failures": listings.failures_table(view, _MOST_ROWS),
        "instances": listings.instances_table(view, _MOST_ROWS),
        "stages": listings.stages_table(view),
        "parameters": {each.stage: listings.parameters_table(each) for each in view.stages},
        "replay": asdict(run.replay) if run.replay and run.replay.frames else None,
        "config": _config_text(run),
    }


def _best_file(run: Results) -> dict[str, Any] | None:
    """What the page hands out of best.yaml, which people may have moved."""
    with suppress(OSError):
        if run.best_weights is not None:
            beside = [path.name for path in run.path.glob("best.*") if path.suffix != ".yaml"]
            weights = dump_yaml({"weights": run.best_weights}) if run.best_weights else ""
            text = (run.path / "best.yaml").read_text("utf-8", "replace")
            return {"file": text, "weights": weights, "beside": sorted(beside)}
    return None


def _config_text(run: Results) -> str:
    """The config as YAML. A long list of candidates is left to the file."""
    config = shown_config(run.config, run.manifest.game)
    if len(repr(config.get("search"))) > _MOST_CONFIG_CHARACTERS:
        del config["search"]
        return dump_yaml(config) + "# The search is too long to show here: see config.yaml.\n"
    return dump_yaml(config)


@cache
def _plotly() -> Markup:
    """plotly.js, as the Python package ships it."""
    from plotly.offline import get_plotlyjs

    return Markup(re.sub("</(?=script)", r"<\\/", get_plotlyjs()))
