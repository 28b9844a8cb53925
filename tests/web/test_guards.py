"""Whom the workbench answers, what it reads, and what it runs."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
import psutil
import pytest

from experiments.__main__ import main
from tetrisai.inputs import dump_yaml
from tetrisai.player_files import load_strategy, player_files

RUN = "deep/tetris"
EVALUATOR = """
import pathlib
pathlib.Path(__file__).with_suffix(".ran").touch()

def evaluate(heights, weights):
    return weights["height"] * sum(heights)
"""


def view(client, **player):
    return client.ask("rank", [{"run": RUN, **player}])["views"][0]


def test_the_command_listens_on_loopback_alone_and_ends_on_a_signal(root, save, capsys):
    # Nothing may be imported from the folder that it is started in.
    (root / "anyio.py").write_text("open('imported', 'w')")
    command = [sys.executable, "-P", "-m", "experiments", "serve", ".", "--port", "0"]
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONSAFEPATH"}
    options = {"cwd": root, "env": plain, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--save", save], text=True, **options) as server:
        try:
            address = httpx.URL(re.search(r"http://127.0.0.1:\S+", server.stdout.readline())[0])
            question = {"game": "tetris", "position": {"rows": []}, "players": [{"name": "lee"}]}
            with httpx.Client(trust_env=False, timeout=600) as client:
                assert client.get(address.join("/")).status_code == 403
                assert "sweep" in client.get(address).text
                answer = client.post(address.join("/api/analyser/home"), json=question)
                assert answer.json() == {"size": None}
            process = psutil.Process(server.pid)
            listening = [c.laddr for c in process.net_connections() if c.status == "LISTEN"]
            assert listening == [("127.0.0.1", address.port)]
            assert main(["serve", str(root), "--port", str(address.port)]) == 2
            assert "choose another with --port" in capsys.readouterr().err
            workers = process.children()
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.wait(), server.stderr.read()) == (143, "")
    assert workers
    assert psutil.wait_procs(workers, timeout=30)[1] == []
    assert not (root / "imported").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["nowhere"], "nowhere is not a folder"), (["--evaluator", "none.py"], "cannot read none.py")],
)
def test_wrong_arguments_are_refused_at_once(arguments, message, capsys):
    assert main(["serve", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:80"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_and_host_names_are_refused(client, save, headers):
    for path in ("/", "/static/page.js", "/api/candidates?run=sweep"):
        assert client.get(path, headers=headers).status_code == 403
    game = {"game": "ywf", "players": [{}, {}]}
    assert client.post("/api/play/new", json=game, headers=headers).status_code == 403
    assert not save.exists()


def test_a_tunnel_to_another_port_is_answered_and_no_page_may_frame_ours(client):
    ours = {"Origin": "http://localhost:9000", "Sec-Fetch-Site": "same-origin"}
    with httpx.Client(base_url=client.base_url, trust_env=False) as tunnel:
        tunnel.headers["Host"] = "localhost:9000"
        welcome = tunnel.get("/run", params={"token": client.token, "run": "sweep"})
        response = tunnel.get("/", headers=ours)
    assert welcome.headers["Refresh"] == "0; url=http://localhost:9000/run?run=sweep"
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("guess", [None, "", "wrong", "%E9%00"])
def test_without_the_token_nothing_is_answered(client, save, guess):
    query = "" if guess is None else f"?token={guess}"
    cookies = {} if guess is None else dict.fromkeys(client.cookies, guess)
    pages = (
        "/ /run /compare /analyser /play /api/candidates /plotly/plotly.min.js /static/page.js /no"
    )
    with httpx.Client(base_url=client.base_url, cookies=cookies, trust_env=False) as stranger:
        answers = [stranger.get(path + query) for path in pages.split()]
        for path in ("/api/play/new", "/api/play", "/api/analyser/home"):
            answers.append(stranger.post(path + query, json={"game": "ywf", "players": [{}, {}]}))
    assert {answer.status_code for answer in answers} == {403}
    assert not any(client.token in f"{each.headers.raw}{each.text}" for each in answers)
    assert not save.exists()


def test_the_browser_gets_the_token_from_a_file_that_others_cannot_read(root, monkeypatch, capsys):
    opened = []

    def open_in_browser(address):
        door = Path(url2pathname(urlsplit(address).path))
        opened.extend([address, door, door.read_text(), door.parent.stat().st_mode])

    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("webbrowser.open", open_in_browser)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    assert main(["serve", str(root), "--port", "0"]) == 0
    address, token = re.search(r"http\S+token=(\S+)", capsys.readouterr().out).group(0, 1)
    argument, door, content, mode = opened
    assert token not in argument and address in content
    assert mode & 0o077 == 0 or sys.platform == "win32"
    assert not door.exists()


def test_a_run_outside_the_folder_is_not_read(client, root):
    outside = shutil.copytree(root / RUN, root.parent / "outside")
    (root / "link").symlink_to(outside)
    (root / "above").symlink_to(root.parent)
    for name in ("../outside", str(outside), "link", "above/outside", "link/../../outside", "a\0b"):
        for path in ("/run", "/compare", "/api/candidates"):
            response = client.get(path, params={"run": name})
            assert response.status_code == 400, (name, path)
            assert re.search("there is no run|leads out", response.text)
        assert "moves" not in view(client, run=name)
    listing = client.get("/").text
    assert "link is a link that leads out" in listing
    assert listing.count("Tetris on 10×8") == 1
    assert client.get("/static/..%2Fapp.py").status_code == 404


@pytest.mark.parametrize("part", ["manifest.json", "tables", "best.yaml", "players/index.json"])
def test_a_link_out_of_a_run_is_not_followed(client, root, part):
    assert "moves" in view(client)
    (root / RUN / part).rename(root.parent / "moved")
    (root / RUN / part).symlink_to(root.parent / "moved")
    assert "leads out of its run" in client.get("/run", params={"run": RUN}).text
    assert "leads out of its run" in view(client)["message"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(client, root):
    (root / "sweep/status.json").unlink()
    os.mkfifo(root / "sweep/status.json")
    assert "status.json is not a plain file" in client.get("/").text


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ({"evaluator": "mine.py:evaluate"}, "runs no code from a results folder"),
        ({"Evaluator": "mine.py"}, "runs no code from a results folder"),
        ({"evaluator": "mine.cloudpickle"}, "runs no code from a results folder"),
        ({"evaluator": "linear", "features": "mine.cloudpickle"}, "must list its features"),
        ({"evaluator": "linear", "plug_in": "mine.py"}, "unknown key"),
        ({"evaluator": "../../../mine.py"}, "outside its run"),
        ({"evaluator": "tables", "board": "10x8", "arrays": "../../../t.npz"}, "outside its run"),
        ({"evaluator": "tables", "board": "10x8", "arrays": "~/t.npz"}, "outside its run"),
    ],
)
def test_a_player_may_name_no_code_and_no_outside_file(client, root, player, message):
    (root / RUN / "mine.py").write_text(EVALUATOR)
    opening = f"cbuiltins\nopen\n(V{root.as_posix()}/pickle.ran\nVw\ntR."
    (root / RUN / "mine.cloudpickle").write_text(opening)
    (root / RUN / "best.yaml").write_text(dump_yaml(player))
    assert message in view(client)["message"]
    assert list(root.rglob("*.ran")) == []


@pytest.mark.parametrize("file", ["mine.py", "mine.cloudpickle", "inner:x.yaml"])
def test_the_index_of_candidates_may_name_only_a_players_file(client, root, file):
    players = root / RUN / "players"
    shutil.copytree(root / "sweep", players / "inner")
    (players / file).write_text(EVALUATOR)
    (players / "index.json").write_text(json.dumps({"x": {"file": file, "weights": {}}}))
    assert "is no player's file" in view(client, name="x")["message"]


def test_a_candidate_plays_by_the_users_own_file_if_that_is_the_same_code(client, root, save):
    mine = root.parent / "mine.py"
    mine.write_text(EVALUATOR)
    strategy = load_strategy(f"{mine}:evaluate").changed(weights={"height": 2})
    settings, beside = player_files(strategy, "best")
    for name, content in {**beside, "best.yaml": dump_yaml(settings).encode()}.items():
        (root / RUN / name).write_bytes(content)
    assert "--evaluator" in view(client)["message"]

    client.settle(root, save, own=[str(mine)])
    assert view(client)["moves"][0]["value"] == 2 * 4
    assert list(root.parent.rglob("*.ran")) == [mine.with_suffix(".ran")]

    (root / RUN / "best.py").write_text(EVALUATOR.replace("sum", "max"))
    assert "runs no code" in view(client)["message"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 10**5, b'{"game": 3}'], ids=len)
def test_a_malformed_request_gets_a_message(client, body):
    for path in ("/api/analyser/rank", "/api/play", "/api/play/new"):
        response = client.post(path, content=body)
        assert (response.status_code, list(response.json())) == (400, ["message"])


def test_a_huge_request_is_refused(client):
    assert client.post("/api/analyser/rank", content=b" " * (2**20 + 1)).status_code == 413
    assert client.get("/").status_code == 200
