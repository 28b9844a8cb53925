"""Every run, from its manifest and its status alone."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from experiments.presentation.answer import advice
from experiments.store.manifest import read_manifest
from experiments.store.outputs import current_status
from experiments.web.folder import Folder
from experiments.web.site import page, site_of
from tetrisai.errors import InputError


def show(request: Request) -> Response:
    folder, query = site_of(request).shelf.folder, request.query_params
    entries = [_entry(folder, name) for name in folder.names()]
    entries.sort(key=lambda entry: (entry["state"] == "running", entry["started"]), reverse=True)
    order, words = query.get("sort", ""), query.get("filter", "")
    if (key := order.removeprefix("-")) in ("name", "state", "verdict", "started"):
        entries.sort(key=lambda entry: entry[key], reverse=order != key)
    for entry in entries:
        text = "{name} {title} {state} {verdict}".format_map(entry).casefold()
        entry["matches"] = all(word in text for word in words.casefold().split())
    return page("runs.html", root=folder.root, entries=entries, order=order, words=words)


def _entry(folder: Folder, name: str) -> dict[str, Any]:
    try:
        path = folder.run(name).path
        manifest, status = read_manifest(path), current_status(path)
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
