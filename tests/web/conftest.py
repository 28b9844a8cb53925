import secrets
import shutil
import socket
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

import experiments
from experiments.web.app import make_app
from experiments.web.folder import Folder
from experiments.web.shelf import Shelf
from experiments.web.site import Site
from tests.report.gallery import CONFIGS, play

HOSTILE_FOLDER = "a&b=c #d '{{ 7 }}'"
TETRIS = {
    "problem": {"evaluator": "dellacherie", "board": "10x8"},
    "measure": {"estimator": "count", "pieces": 4000, "block_pieces": 1000},
    "search": {"parameters": {"holes": [-1, -8]}},
}


class Client(httpx.Client):
    """Of a real server, which `settle` can point at another folder while its worker stays warm."""

    def __init__(self, app, port):
        super().__init__(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600)
        self._app, self.token = app, secrets.token_urlsafe()

    def settle(self, root, save, own=(), patience=120):
        site = Site(Shelf.of(Folder(root.resolve()), own), save, patience)
        self._app.current = make_app(site, self.token)
        self.get("/static/icon.svg", params={"token": self.token})  # for the cookie

    def ask(self, what, players, position=None, game="tetris", **more):
        position = {"rows": ["-" * 10] * 8, "pieces": "T", **(position or {})}
        question = {"game": game, "position": position, "players": players, **more}
        return self.post(f"/api/analyser/{what}", json=question).json()


class Switch:
    async def __call__(self, scope, receive, send):
        await self.current(scope, receive, send)


@contextmanager
def serving():
    app = Switch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(app, log_config=None, ws="none", lifespan="off")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(app, listener.getsockname()[1]) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def _client():
    with serving() as client:
        yield client


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    play(CONFIGS["sweep"], folder / "sweep", report=True)
    play(CONFIGS["hostile"], folder / HOSTILE_FOLDER)
    experiments.run(TETRIS, out=folder / "deep/tetris", backend="inline", progress=False)
    return folder


@pytest.fixture
def root(originals, tmp_path):
    """A folder of runs that a test may spoil."""
    skipped = shutil.ignore_patterns("report.html")
    return shutil.copytree(originals, tmp_path / "results", ignore=skipped)


@pytest.fixture
def save(tmp_path):
    return tmp_path / "duel.json"


@pytest.fixture
def client(_client, root, save):
    _client.settle(root, save)
    return _client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright  # which other platforms' tests lack

    from tests.report.test_browser import CHROMIUM, PATIENCE, QUIET

    if CHROMIUM is None:
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE)
    flags = [flag + ", EXCLUDE 127.0.0.1" * ("resolver" in flag) for flag in QUIET]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, client):
    """The test fails if a script does, or if the page breaks its policy or asks another site."""
    from tests.report.test_browser import PATIENCE

    site, faults = str(client.base_url), []
    page = browser.new_page(base_url=site, has_touch=True, reduced_motion="reduce")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Security" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(site) or faults.append(request.url))
    page.request.get(f"/static/icon.svg?token={client.token}")  # for the cookie
    yield page
    page.close()
    assert faults == []
