import io
import json
import re
import subprocess
import sys

import pytest

from experiments.duels import saves
from experiments.duels.__main__ import main
from experiments.duels.engines.position import legal_moves
from experiments.duels.games import YWF
from experiments.duels.history import Duel, Seat
from tests.duels.positions import random_game

HUMANS = ["--players", "human", "human", "--names", "Ada", "Bob"]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return tmp_path / "tetrisai" / "duel.json"


@pytest.fixture
def play(path, monkeypatch, capsys):
    """Runs the program on answers that are separated by semicolons, and returns what it printed."""

    def run(*arguments, typing="", code=0):
        lines = "".join(f"{line}\n" for line in typing.split(";")) if typing else ""
        monkeypatch.setattr(sys, "stdin", io.StringIO(lines))
        assert main(arguments) == code
        return "".join(capsys.readouterr())

    return run


def saved(path, key="actions"):
    return json.loads(path.read_text())[key]


def test_a_win_and_a_rematch_with_sides_swapped(play, path):
    output = play("connect-four", *HUMANS, typing="0;1;0;1;0;1;0;Y;3")
    assert "Ada won as X: four in a row." in output
    assert "X: Bob (human), match score 0\n O  O: Ada (human), match score 1" in output
    assert saved(path) == ["3"]
    assert [(seat["name"], seat["points"]) for seat in saved(path, "players")] == [
        ("Bob", 0),
        ("Ada", 1),
    ]


def test_the_blog_draws_with_itself(play):
    output = play("connect-four", "--players", "blog", "blog", typing="no")
    assert "".join(re.findall(r"moves: (\d)", output)).startswith("442333443525433455522225")
    assert "The game is drawn: the board is full." in output
    assert output.count("match score 0.5") == 2


def test_whatever_is_left_out_is_asked_for(play, path):
    output = play(typing="chess;YWF;;Ada;hrad;Hard;HAL;1")
    assert "choose from connect-four, ywf" in output
    assert "did you mean 'hard'?" in output
    assert "YWF: Ada (human) moves first, then HAL (hard)." in output
    assert saved(path, "players")[1]["computer"]["depth"] == 5


def test_the_first_mover_is_chosen_or_drawn(play, tmp_path):
    def starter(first, seed):
        options = ["--first", first, "--seed", str(seed), "--save", f"{tmp_path}/{first}{seed}"]
        return re.search(r"(\w+) \(human\) moves first", play("ywf", *HUMANS, *options))[1]

    assert [starter("1", 0), starter("2", 0)] == ["Ada", "Bob"]
    assert {starter("random", seed) for seed in range(8)} == {"Ada", "Bob"}


def test_the_board_marks_legal_moves_and_shows_the_score_and_the_token(play):
    output = play("ywf", *HUMANS, typing="5 5")
    assert " 3  .  .  .  +  .  +  +  .  . \n 4  .  .  + (=) X  O  +  .  . " in output
    assert " O [X] X " in output
    assert "Stones: Bad 4, Good 3, grey 2\nToken: with Good, who alone may Change" in output
    assert "\x1b" not in output


def test_a_terminal_gets_coloured_discs(play, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    styles = re.findall(r"\x1b\[([\d;]+)m●", play("ywf", *HUMANS))
    assert len(set(styles)) == 3


@pytest.mark.parametrize(
    ("game", "before", "move", "reason"),
    [
        ("connect-four", "0;0;0;0;0;0", "0", "column 0 is full"),
        ("connect-four", "3", "7", "numbered 0 to 6"),
        ("connect-four", "3", "01", "numbered 0 to 6"),
        ("connect-four", "3", "pass", "no passing"),
        ("ywf", "3 6", "1 1", "brackets nothing"),
        ("ywf", "3 6", "4 5", "is taken"),
        ("ywf", "3 6", "0 3", "numbered 1 to 9"),
        ("ywf", "3 6", "10 3", "numbered 1 to 9"),
        ("ywf", "3 6", "d3", "not a row and a column"),
        ("ywf", "3 6", "pass", "neither Play nor Change"),
        ("ywf", "3 6", "play 4 4", "needs an empty square"),
        ("ywf", "3 6", "change 1 1", "only a grey stone"),
        ("ywf", "4 4;3 5", "6 6", "your opponent has the token"),
    ],
)
def test_an_illegal_move_is_explained_and_asked_for_again(play, path, game, before, move, reason):
    output = play(game, *HUMANS, typing=f"{before};{move}")
    assert "your move" in output.split(reason)[-1].splitlines()[1]
    assert len(saved(path)) == len(before.split(";"))


@pytest.mark.parametrize(
    "typed", ["3 6", "36", " 3,6 ", "(3, 6)", "Play 3 6", "\uff13\u3000\uff16"]
)
def test_a_square_as_people_type_it(typed):
    assert YWF.write_move(YWF.start, YWF.read_move(YWF.start, typed)) == "play 3 6"


def test_a_hint_finds_the_block_and_makes_no_move(play, path):
    assert "Hint: 5" in play("connect-four", *HUMANS, typing="1;2;2;3;3;4;hint")
    assert len(saved(path)) == 6


def test_resigning_loses_and_leaves_nothing_to_resume(play):
    assert "Ada won as X: Bob resigned." in play("connect-four", *HUMANS, typing="3;resign;n")
    assert "Resume" not in play("connect-four", *HUMANS)


def test_a_resignation_can_be_undone(play, path):
    play("connect-four", *HUMANS, typing="3;resign;undo;4")
    assert saved(path) == ["3", "4"]


def test_a_resumed_game_is_undone_back_to_its_first_move(play, path):
    assert "is saved in" in play("connect-four", "--players", "human", "normal", typing="3;3")
    assert len(saved(path)) == 4
    output = play(typing=";undo;undo;undo")
    assert "Player 1 (human) against Computer 2 (normal), after 4 actions" in output
    assert output.count("Took back 2 actions") == 2
    assert "no move of yours to undo" in output
    assert saved(path) == []


def test_a_pass_is_made_saved_and_undone_with_the_move_before_it(play, path):
    def passes(position):
        return YWF.write_move(position, position.first(position.moves())) == "pass"

    games = (random_game(YWF, seed) for seed in range(200))
    game = next(game for game in games if any(map(passes, game[:-1])))
    duel = Duel(YWF, (Seat("Ada", "human", None), Seat("Bob", "human", None)))
    for after in game[1:]:
        if passes(duel.position):
            break
        duel.make(next(m for m in legal_moves(duel.position) if duel.position.after(m) == after))
    path.parent.mkdir()
    saves.save(duel, path)
    before = saved(path)
    assert "had no move, and passed" in play(typing="y")
    assert saved(path) == [*before, "pass"]
    play(typing="y;undo")
    assert saved(path) == before[:-1]


def test_a_saved_game_outlives_its_players_file(play, path, tmp_path):
    best = tmp_path / "best.yaml"
    best.write_text("Game: Connect Four\r\ndepth: 2\r\nweights: {Centre: -1e5}\r\n", "utf-16")
    play("connect-four", "--players", "human", str(best), typing="3")
    best.unlink()
    play(typing="yes;3")
    assert saves.load(path).seats[1].computer.weights == (0, 1, 500, -100_000, 0)
    assert "3" not in saved(path)[1::2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs the modes of POSIX")
def test_a_save_with_a_private_players_weights_is_for_its_owner_alone(play, path, tmp_path):
    best = tmp_path / "best.yaml"
    best.write_text("game: connect-four\ndepth: 1\nweights: {centre: 4321}")
    play("connect-four", "--players", "human", str(best), typing="3")
    play("ywf", *HUMANS, typing="n")
    kept = path.with_name("duel.unfinished-1.json")
    assert "4321" in kept.read_text()
    assert [each.stat().st_mode & 0o077 for each in (path, kept, path.parent)] == [0, 0, 0]


def test_a_declined_game_is_kept(play, path):
    play("connect-four", *HUMANS, typing="3")
    play(typing="n")  # the input ends before a new game has begun
    assert saved(path) == ["3"]
    kept = re.search(r"--save (.*)", play("ywf", *HUMANS, typing="n"))[1]
    assert saved(path, "game") == "ywf"
    assert "Connect Four is unfinished" in play("--save", kept)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: "", "not valid JSON"),
        (lambda text: text[:60], "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "\0" * len(text), "not plain text"),
        (lambda text: "[]", "not a saved game"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "of format 1"),
        (lambda text: text.replace('"3"', '"9"'), "actions[0]: '9' is not a column"),
        (lambda text: text.replace('"3"', '"resign"'), "actions[1]: the game is over"),
        (lambda text: text.replace('"Ada"', "null"), "name: this key is required"),
        (lambda text: text.replace('"human"', '"hard"'), "neither a human nor a computer"),
        (lambda text: text.replace('"depth": 6', '"depth": 60'), "depth from 1 to 14"),
        (lambda text: text.replace("500.0", "NaN"), "expected a number"),
    ],
)
def test_a_damaged_save_is_reported_and_set_aside(play, path, damage, reason):
    play("connect-four", "--players", "human", "normal", "--names", "Ada", "HAL", typing="3")
    damaged = damage(path.read_text())
    for number in (1, 2):  # the second must not replace the first
        path.write_text(damaged)
        output = play("connect-four", *HUMANS, typing="5")
        assert reason in output
        assert f"duel.damaged-{number}.json" in output
    assert [file.read_text() for file in path.parent.glob("*damaged*")] == [damaged] * 2
    assert saved(path) == ["5"]


def test_a_failed_save_is_reported_and_leaves_the_last_one_whole(play, path, monkeypatch):
    play("connect-four", *HUMANS, typing="3")

    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    output = play(typing="y;4")
    assert "could not be saved: No space left on device" in output
    assert "is saved in" not in output
    assert saved(path) == ["3"]


def test_a_killed_program_loses_nothing_and_holds_the_save_only_while_it_lives(play, path):
    command = [sys.executable, "-m", "experiments.duels", "connect-four", *HUMANS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"3\n\xff\n4\n")
        process.stdin.flush()
        next(line for line in process.stdout if b"[O]" in line)
        assert "another game is being saved" in play(code=2)
        process.kill()
    assert "after 2 actions" in play()


def test_names_stay_text(play):
    output = play("ywf", "--players", "human", "human", "--names", "[red]A\x1b[2J", ":smile:")
    assert r"[red]A\x1b[2J (human) moves first, then :smile: (human)" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["conect4"], "did you mean 'connect-four'?"),
        (["ywf", "--players", "human", "blog"], "unknown player 'blog'"),
        (["ywf", "--players", "human", "absent.yaml"], "cannot read absent.yaml"),
        (["ywf", "--players", "human", "four.yaml"], "not a player of YWF"),
        (["ywf", "--names", "", "Bob"], "1 to 40 characters"),
        (["ywf", "--save", "."], "is not a file"),
        (["ywf", "--save", "four.yaml/duel.json"], "cannot save in"),
    ],
)
def test_bad_options_are_refused(play, path, tmp_path, monkeypatch, arguments, reason):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "four.yaml").write_text("game: connect-four")
    assert reason in play(*arguments, code=2)
    assert not path.exists()
