import ctypes
import io
import os
import signal
import statistics
import subprocess
import sys
import time

import pytest

from tetrisai import Board, Player
from tetrisai.cli import main
from tetrisai.cli.command import stopping_on_signals

COMMAND = [sys.executable, "-m", "tetrisai"]
BOARD = "#-----#\n#-----#\n#--X--#\n#--X--#\n#######\n"


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command in this process. Gives its exit code, output and error output."""

    def run(command, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            code = main(command.split())
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return run


def test_play_prints_each_game_and_their_mean(run):
    code, out, err = run("play dellacherie --board 10x6 --games 4 --seed 7 --weight holes=-3")
    player = Player("dellacherie", weights={"holes": -3})
    games = [player.play(Board(10, 6), seed=seed) for seed in range(7, 11)]
    heading, _, *rows, summary = out.splitlines()
    assert (code, err, heading) == (0, "", "dellacherie, 10x6, drop rules")
    assert [row.split() for row in rows] == [
        [str(n + 1), str(n + 7), str(game.pieces), str(game.lines), "lost"]
        for n, game in enumerate(games)
    ]
    lines = [game.lines for game in games]
    mean, error = statistics.mean(lines), statistics.stdev(lines) / 2
    assert summary == f"mean of 4 games: {mean:.1f} lines, standard error {error:.1f}"


def test_play_shows_the_board_of_a_single_game(run):
    _, out, _ = run("play tengstrand-2011 --board 10x15 --sequence OLIZT")
    assert out.splitlines()[2].split() == ["1", "0", "5", "1", "survived"]
    assert out.endswith("#OO---TTTZL#\n############\n")


def test_play_says_when_games_were_cut_short(run):
    _, out, _ = run("play --games 2 --max-pieces 1e3")
    assert out.count(" 1,000 ") == 2
    assert "2 ended before they were lost" in out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rank_lists_moves_and_terms_from_a_file_or_standard_input(run, tmp_path, encoding):
    content = BOARD.replace("\n", "\r\n").encode(encoding)
    (tmp_path / "board.txt").write_bytes(content)
    code, out, _ = run("rank tengstrand-2011 --pieces S", stdin=content)
    assert (code, out, "") == run(f"rank tengstrand-2011 --pieces S --board {tmp_path}/board.txt")
    moves = Player("tengstrand-2011").rank(Board.from_text(BOARD), "S")
    header, *rows = map(str.split, out.splitlines()[1 : 2 + len(moves)])
    assert header == ["rotation", "x", "y", "cleared", "equity", *moves[0].terms]
    for row, move in zip(rows, moves, strict=True):
        expected = [move.rotation, move.x, move.y, move.lines, move.equity, *move.terms.values()]
        assert list(map(float, row)) == pytest.approx(expected, abs=0.0006)
    assert out.endswith(f"{moves[0].board}\n")


def test_rank_says_when_the_game_is_lost(run):
    code, out, _ = run("rank --pieces O", stdin=b"XXX-\n" * 4)
    assert code == 0
    assert "the game is lost" in out


def test_watch_prints_plain_boards_without_a_terminal(run):
    code, out, _ = run("watch bcts")
    game = Player("bcts").play(Board(10, 20), max_pieces=20)
    assert (code, out.count("#" * 12)) == (0, 20)
    assert "\x1b" not in out
    assert out.endswith(f"{game.board}\n\n20 pieces, {game.lines} lines\n")


def test_bench_times_what_it_is_asked_to(run):
    code, out, _ = run("bench bcts dt20 --board 10x6 --seconds 0.01")
    rows = [line.split(maxsplit=1) for line in out.splitlines()[1:]]
    assert code == 0
    assert [label for _, label in rows] == ["bcts, 10x6, drop rules", "dt20, 10x6, drop rules"]
    assert all(int(rate.replace(",", "")) > 0 for rate, _ in rows)


@pytest.mark.slow
def test_the_standard_benchmark_runs_from_any_folder(run, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    code, out, _ = run("bench --seconds 0.001")
    assert code == 0
    for label in ("tengstrand-1.4.1, 10x20", "dt20, 10x10", "depth 2", "my_evaluator.py:evaluate"):
        assert label in out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("play dt2", "did you mean 'dt20'"),
        ("play missing.yaml", "missing.yaml"),
        ("play --board 3x20", "width must be a whole number from 4 to 24"),
        ("play --board 10", "such as 10x20"),
        ("play --board missing.txt", "cannot read missing.txt"),
        ("play --games 0", "above 0"),
        ("play --games many", "whole number"),
        ("play --weight hollow_1", "NAME=VALUE"),
        ("play --weight holow_1=1", "did you mean 'hollow_1'"),
        ("play --generator dice", "unknown generator"),
        ("play --generator bag --sequence SZ", "not allowed with"),
        ("watch --sequence SQ", "Q"),
        ("watch --speed nan", "expected a number"),
        ("rank --pieces S", "standard input: row 2 from the top, '--?-'"),
        ("rank --pieces S --board \x1b[2J", r"\x1b[2J"),
        ("bench bcts dt2", "did you mean"),
    ],
)
def test_bad_input_is_refused_before_any_output(run, command, message):
    code, out, err = run(command, stdin=b"----\n--?-\n----\n----")
    assert (code, out) == (2, "")
    assert message in err


def test_help_does_not_wait_for_numba():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "play", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--max-pieces" in result.stdout
    assert "numba" not in result.stderr


def endless_games():
    command = [*COMMAND, "play", "bcts", "--games", "1e9", "--max-pieces", "200_000"]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    for _ in range(4):  # two headings and two games
        process.stdout.readline()
    return process


def test_ctrl_c_stops_play_and_keeps_the_scores():
    with endless_games() as process:
        os.kill(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, "")
    assert "mean of" in out


def test_ctrl_c_is_not_lost_in_a_callback_from_c():
    callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt), stopping_on_signals():
        callback()
        for _ in range(6_000):
            time.sleep(0.01)


def test_a_closed_pipe_is_quiet():
    with endless_games() as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 141


def test_fitted_tables_play_on_their_own_board_by_default(run):
    code, out, _ = run("play tables-10x10 --max-pieces 10")
    assert (code, out.splitlines()[0]) == (0, "tables-10x10, 10x10, drop rules")
