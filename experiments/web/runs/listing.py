"""Every run, from its manifest and its status alone."""

from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import Response

from experiments.core import formatting
from experiments.report.listings import Cell, gain_cell
from experiments.store.manifest import read_manifest
from experiments.store.outputs import Status, current_status
from experiments.web.folder import Folder
from experiments.web.site import page, site_of
from tetrisai.errors import InputError


@dataclass(frozen=True)
class Entry:
    name: str
    state: str
    verdict: str  # or what is wrong
    title: str = ""
    started: str = ""
    share_done: float = 0.0
    progress: str = ""
    gain: Cell = field(default_factory=lambda: Cell(""))
    gain_unit: str = ""

    def matches(self, words: str) -> bool:
        text = f"{self.name} {self.title} {self.state} {self.verdict}".casefold()
        return all(word in text for word in words.casefold().split())


def show(request: Request) -> Response:
    folder, query = site_of(request).shelf.folder, request.query_params
    entries = [_entry(folder, name) for name in folder.names()]
    entries.sort(key=lambda entry: (entry.state == "running", entry.started), reverse=True)
    order = query.get("sort", "")
    if (key := order.removeprefix("-")) in ("name", "state", "verdict", "started"):
        entries.sort(key=lambda entry: getattr(entry, key), reverse=order != key)
    words = query.get("filter", "")
    return page("runs.html", root=folder.root, entries=entries, order=order, words=words)


def _entry(folder: Folder, name: str) -> Entry:
    try:
        path = folder.run(name).path
        manifest, status = read_manifest(path), current_status(path)
    except (InputError, OSError) as error:
        return Entry(name, "unreadable", str(error))
    gain = Cell("")
    if verdict := status.verdict:
        tone = "better" if verdict.significant else ""
        gain = gain_cell(verdict.gain, verdict.gain_low, verdict.gain_high, tone=tone)
    return Entry(
        name,
        status.state,
        _verdict(status),
        title=manifest.title,
        started=manifest.created,
        share_done=status.progress.share_done,
        progress=_progress(status),
        gain=gain,
        gain_unit=manifest.metric.label,
    )


def _verdict(status: Status) -> str:
    if verdict := status.verdict:
        return f"Use '{verdict.best}'." if verdict.significant else "Keep the baseline."
    leader = status.progress.leader
    return f"None yet; '{leader}' leads." if leader else "None yet."


def _progress(status: Status) -> str:
    progress = status.progress
    if status.verdict:
        return f"in {formatting.duration(progress.seconds)}"
    if status.state == "running" and progress.seconds_left:
        return f"{progress.share_done:.0%}, {formatting.duration(progress.seconds_left)} left"
    return f"at {progress.share_done:.0%}"
