"""The pages of runs: all in a list, one by itself, and several side by side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from experiments.config.raw import leaves
from experiments.core import formatting
from experiments.core.files import short_hash
from experiments.core.masking import shown_config
from experiments.presentation.answer import advice
from experiments.presentation.cells import Table, words
from experiments.presentation.view import View
from experiments.report.comparison import compare, kind_of
from experiments.report.page import contents_of
from experiments.results import Results
from experiments.store.manifest import read_manifest
from experiments.store.outputs import current_status
from experiments.web.candidates import excerpt_of, pair_of
from experiments.web.folder import Folder, RunFolder
from experiments.web.shelf import ANALYSED_GAMES
from experiments.web.site import as_command, page, site_of
from tetrisai.errors import InputError
from tetrisai.runs import INDEX

# A run with more is first sent with its opening figures alone. The page then asks for the whole.
_MANY_BLOCKS = 50_000

_contents = lru_cache(maxsize=1)(contents_of)


def show_all(request: Request) -> Response:
    """Every run, from its manifest and its status alone."""
    folder, query = site_of(request).shelf.folder, request.query_params
    entries = [_entry(folder, name) for name in folder.names()]
    entries.sort(key=lambda entry: (entry["state"] == "running", entry["started"]), reverse=True)
    order, wanted = query.get("sort", ""), query.get("filter", "")
    if (key := order.removeprefix("-")) in ("name", "state", "verdict", "started"):
        entries.sort(key=lambda entry: entry[key], reverse=order != key)
    for entry in entries:
        text = "{name} {title} {state} {verdict}".format_map(entry).casefold()
        entry["matches"] = all(word in text for word in wanted.casefold().split())
    shown: dict[str, Any] = {"entries": entries, "order": order, "words": wanted}
    command = as_command("sweep", "example", "--out", folder.root / "example")
    return page("runs.html", root=folder.root, first_command=command, **shown)


def _entry(folder: Folder, name: str) -> dict[str, Any]:
    try:
        path = folder.run(name).path
        manifest, status = read_manifest(path), current_status(path)
        if status.verdict and "Heavy tail" in str(status.verdict.notes):  # its gain may be withheld
            status = replace(status, verdict=Results.load(path, lazy=True).verdict)
    except (InputError, OSError) as error:
        blank = dict.fromkeys(("title", "started", "status"), "")
        return {"name": name, "state": "unreadable", "verdict": str(error), **blank}
    waiting = (
        f"None yet; '{status.progress.leader}' leads." if status.progress.leader else "None yet."
    )
    return {
        "name": name,
        "state": status.state,
        "verdict": advice(status.verdict) if status.verdict else waiting,
        "title": manifest.title,
        "started": manifest.created,
        "status": status,
        "unit": manifest.metric.label,
    }


def show_one(request: Request) -> Response:
    """Its report, with a table of candidates that the reader can work with."""
    query = request.query_params
    folder = site_of(request).shelf.folder.run(query.get("run", ""))
    # A running run's page tells the time. Any other changes only with its folder.
    stamp = "" if current_status(folder.path).state == "running" else str(folder.changed)
    if stamp and query.get("known") == stamp:
        return Response(status_code=204)
    with blaming(folder.name):
        view = open_run(folder)
        game, manifest = view.run.manifest.game.get("game"), view.run.manifest
        is_large = view.run.progress.work_done > _MANY_BLOCKS * manifest.block_size
        brief = is_large and "whole" not in query
        return page(
            "one_run.html",
            **_contents(view, brief=brief),
            **excerpt_of(view, query),
            brief=brief,
            stamp=stamp,
            folder=folder.name,
            query=query,
            analysed_game=game if game in ANALYSED_GAMES else None,
            has_players=(folder.path / INDEX).exists(),  # the first release kept only its best
            pair=pair_of(view, query.get("a"), query.get("b")),
        )


def open_run(folder: RunFolder) -> View:
    """A run is loaded once for each state of its folder. One that is killed changes no file."""
    return _load(folder, current_status(folder.path).state)


@contextmanager
def blaming(*names: str) -> Iterator[None]:
    """For files that can be read, but do not fit each other."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{' or '.join(names)} is damaged ({type(error).__name__}: {error}). "
            "Run its experiment again to rebuild it from its blocks."
        ) from None


@lru_cache(maxsize=2)  # a large run takes most of a gigabyte
def _load(folder: RunFolder, state: str) -> View:
    return View.of(Results.load(folder.path, lazy=True))


def show_several(request: Request) -> Response:
    """Scores are compared only among runs with one kind of score."""
    folder, names = site_of(request).shelf.folder, request.query_params.getlist("run")
    if not names:
        raise InputError("tick the runs to set side by side")
    runs, games = dict[str, Results](), defaultdict[object, dict[str, Results]](dict)
    for name in names:
        with blaming(name):
            runs[name] = run = open_run(folder.run(name)).run
        games[kind_of(run)][name] = run
    with blaming(*names):
        groups, configs = [*map(_group, games.values())], _differences(_settings_of(runs))
    is_live = any(run.verdict is None for run in runs.values())
    return page("compare.html", groups=groups, configs=configs, is_live=is_live)


def _group(runs: Mapping[str, Results]) -> dict[str, Any]:
    weights = {name: run.best_weights for name, run in runs.items() if run.best_weights}
    return {"names": [*runs], "comparison": compare(runs), "weights": _differences(weights)}


def _settings_of(runs: Mapping[str, Results]) -> dict[str, dict[str, Any]]:
    """Their configs. A hash shows where two problems differ although they read the same."""
    configs = {name: shown_config(run.config, run.manifest.game) for name, run in runs.items()}
    for name, run in runs.items():  # with the values in force where a config leaves them open
        game = {k: v for k, v in run.manifest.game.items() if isinstance(v, str | int | float)}
        configs[name]["problem"] = game | configs[name]["problem"]
    hashes = {name: short_hash(run.manifest.identity["problem"])[:4] for name, run in runs.items()}
    readings = {short_hash(config["problem"]) for config in configs.values()}
    if len(set(hashes.values())) > len(readings):
        for name, config in configs.items():
            config["code, files or hidden arguments"] = f"#{hashes[name]}"
    return configs


def _differences(settings: Mapping[str, Mapping[str, Any]]) -> Table:
    """A column for each run, and a row for each key on which they differ."""
    columns = {
        name: {".".join(map(str, key)): formatting.setting(v) for key, v in leaves(data).items()}
        for name, data in settings.items()
    }
    keys = dict.fromkeys(key for column in columns.values() for key in column)
    sections = [key.partition(".")[0] for key in keys]
    rows = [
        {"": words(key)} | {name: words(each.get(key, "not set")) for name, each in columns.items()}
        for key in sorted(keys, key=lambda key: sections.index(key.partition(".")[0]))
        if len({each.get(key) for each in columns.values()}) > 1
    ]
    return Table(rows)
