"""Playing over HTTP, with the saved game that the terminal program uses."""

import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random
from subprocess import PIPE

import httpx
import pytest
from bs4 import BeautifulSoup

from experiments.duels import saves
from experiments.duels.games import YWF
from experiments.duels.history import Duel, Seat
from experiments.duels.players import level
from tests.cluster.probes import wait_until


def begin(client, game="connect-four", second=None, **more):
    players = [{"name": "Ada"}, second or {"name": "Bob"}]
    return client.post("/api/play/new", json={"game": game, "players": players, **more})


def stamp(client):
    return re.search(r'data-stamp="(\w+)"', client.get("/play").text)[1]


def act(client, *actions):
    for action in actions:
        response = client.post("/api/play", json={"action": action, "seen": stamp(client)})
    return response


def actions(save):
    return [turn.action for turn in saves.load(save).turns]


def test_a_game_its_undo_and_its_rematch(client, save):
    begin(client)
    assert "Ada won as Red: four in a row." in act(client, *"0101010").text
    assert act(client, "1").json() == act(client, "hint").json() == {"message": "the game is over"}
    act(client, "undo", "resign", "rematch")
    duel = saves.load(save)
    assert [(seat.name, seat.points) for seat in duel.seats] == [("Bob", 1), ("Ada", 0)]
    assert duel.turns == []


def test_undone_moves_are_redone_until_another_is_made(client, save):
    begin(client)
    act(client, *"012", "undo", "undo", "redo")
    assert actions(save) == ["0", "1"]
    assert "no undone move" in act(client, "5", "redo").json()["message"]


def test_the_winning_four_and_the_token_are_drawn(client):
    begin(client)
    page = BeautifulSoup(act(client, *"0011223").text, "html.parser")
    marked = [square["aria-label"] for square in page.select(".winning")]
    assert marked == [f"Row 6, column {column}: Red" for column in range(4)]
    begin(client, "ywf")
    change = BeautifulSoup(client.get("/play").text, "html.parser").select_one(
        "[data-action^=change]"
    )
    page = BeautifulSoup(act(client, change["data-action"]).text, "html.parser")
    assert page.select_one("#token")["aria-label"] == "The token is with Good"


def test_ctrl_c_while_a_player_thinks_ends_the_server_quietly(root):
    mine = root.parent / "mine.py"
    marker = root.parent / "thinking"
    mine.write_text(
        f"import time\ndef evaluate(heights):\n"
        f"    open({str(marker)!r}, 'w').close()\n    time.sleep(99)\n"
    )
    options = "--port=0", "--no-browser", f"--evaluator={mine}", f"--save={root / 'duel.json'}"
    command = [sys.executable, "-m", "experiments", "serve", root, *options]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as server:
        site, _, token = re.search(r"http\S+", server.stdout.readline())[0].partition("?")
        position = {"rows": ["-" * 10] * 8}
        question = {"game": "tetris", "position": position, "players": [{"name": str(mine)}]}
        with ThreadPoolExecutor() as pool, httpx.Client(trust_env=False, timeout=120) as browser:
            answer = pool.submit(browser.post, f"{site}api/analyser/rank?{token}", json=question)
            wait_until(marker.exists)
            server.send_signal(signal.SIGINT)
            assert "has been stopped" in answer.result().text
        assert server.communicate(timeout=60)[1] == ""


def test_the_computer_moves_only_in_its_turn_and_a_hint_is_no_move(client, save):
    begin(client, second={"level": "normal"})
    assert act(client, "go on").status_code == 400
    assert "turn of Computer 2" in act(client, "3", "3").json()["message"]
    act(client, "go on")
    page = BeautifulSoup(act(client, "hint").text, "html.parser")
    assert page.select_one(".hinted.legal")
    assert len(actions(save)) == 2
    act(client, "undo")
    assert actions(save) == []


def test_a_runs_best_player_takes_a_seat(client, root, save):
    (root / "sweep/best.yaml").write_text("game: ywf\ndepth: 1\nweights: {token: 9}")
    begin(client, "ywf", {"run": "sweep"}, first="2")
    computer = saves.load(save).seats[0].computer
    assert (computer.depth, computer.plain()["weights"]["token"]) == (1, 9)
    assert "not a player of Connect Four" in begin(client, second={"run": "sweep"}).text


def test_every_legal_move_is_marked_and_a_forced_pass_is_made(client, save):
    begin(client, "ywf")
    page = BeautifulSoup(client.get("/play").text, "html.parser")
    assert len({square["data-action"] for square in page.select(".square.legal")}) == 14

    duel = next(filter(None, map(until_a_pass, range(500))))
    saves.save(duel, save)
    assert "data-waiting" in client.get("/play").text
    assert "had no move, and passed" in act(client, "go on").text
    assert actions(save)[-1] == "pass"
    duel = saves.load(save)
    reply = YWF.write_move(duel.position, level(YWF, "easy").choose(duel.position, Random(0)))
    assert "had no move, and passed" in act(client, reply).text


def test_a_stale_window_and_a_running_terminal_are_not_overruled(client, save):
    begin(client)
    stale = {"action": "0", "seen": stamp(client)}
    act(client, "3")
    assert "moved on" in client.post("/api/play", json=stale).json()["message"]
    with saves.reserved(save):
        assert "another game is being saved" in act(client, "0").json()["message"]
    assert actions(save) == ["3"]


def test_a_new_game_keeps_an_unfinished_or_damaged_one(client, save):
    begin(client)
    act(client, "3")
    assert "duel.unfinished-1.json" in begin(client).text
    assert json.loads(save.with_name("duel.unfinished-1.json").read_text())["actions"] == ["3"]
    save.write_text("{")
    assert "The saved game is damaged" in client.get("/play").text
    begin(client)
    assert save.with_name("duel.damaged-1.json").read_text() == "{"


@pytest.mark.parametrize(
    "second", [{"level": "../best.yaml"}, {"name": "x" * 41}], ids=["level", "name"]
)
def test_a_wrong_player_is_refused(client, save, second):
    assert begin(client, second=second).status_code == 400
    assert not save.exists()


def until_a_pass(seed):
    duel, chance = Duel(YWF, (Seat("Ada", "human", None), Seat("Bob", "human", None))), Random(seed)
    while not duel.over and not duel.must_pass:
        duel.make(level(YWF, "easy").choose(duel.position, chance))
    return None if duel.over else duel
