"""Several runs side by side. Scores are compared only among those of one game."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from experiments.core import formatting
from experiments.core.masking import shown_config
from experiments.presentation.cells import Table, words
from experiments.report.comparison import compare, game_of
from experiments.results import Results
from experiments.web.runs.showing import blaming, open_run
from experiments.web.site import page, site_of
from tetrisai.errors import InputError

_MOST_ROWS = 200


def show(request: Request) -> Response:
    folder, names = site_of(request).shelf.folder, request.query_params.getlist("run")
    if not names:
        raise InputError("tick the runs to set side by side")
    games: dict[str, dict[str, Results]] = defaultdict(dict)
    for name in names:
        with blaming(name):
            run = open_run(folder.run(name)).run
        games[json.dumps(game_of(run), sort_keys=True)][name] = run
    with blaming(*names):
        groups = [_group(runs) for runs in games.values()]
    is_live = any(run.verdict is None for runs in games.values() for run in runs.values())
    return page("compare.html", groups=groups, is_live=is_live)


def _group(runs: Mapping[str, Results]) -> dict[str, Any]:
    comparison = compare(runs)
    configs = {
        name: dict(_flattened(shown_config(run.config, run.manifest.game)))
        for name, run in runs.items()
    }
    weights = {
        name: dict(_flattened(run.best_weights or {})) for name, run in runs.items() if run.verdict
    }
    return {
        "title": next(iter(runs.values())).title,
        "names": list(runs),
        "chart": comparison._chart,
        "tables": comparison._tables,
        "differences": {
            "Where their configs differ": _differences(configs),
            "Where their weights to use differ": _differences(weights),
        },
    }


def _flattened(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            text = formatting.weight(value) if isinstance(value, int | float) else str(value)
            yield f"{prefix}{key}", text


def _differences(columns: Mapping[str, Mapping[str, str]]) -> Table:
    """A column for each run, and a row for each key on which they differ."""
    keys = dict.fromkeys(key for column in columns.values() for key in column)
    differing = [key for key in keys if len({each.get(key) for each in columns.values()}) > 1]
    rows = [
        {"": words(key)} | {name: words(each.get(key)) for name, each in columns.items()}
        for key in differing[:_MOST_ROWS]
    ]
    return Table(rows, f"And {len(differing) - len(rows):,} more." * (len(differing) > len(rows)))
