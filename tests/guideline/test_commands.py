"""`play`, `rank` and `watch`, and the examples in the manual."""

import io
import re
import shlex
from argparse import Namespace
from random import Random

import pytest
from rich.console import Console

from tests.guideline.cases import T_SPIN_DOUBLE
from tetrisai import Board
from tetrisai.cli import main
from tetrisai.cli.scenes import ModernScene
from tetrisai.cli.viewer import Viewer
from tetrisai.guideline import Player
from tetrisai.guideline.fumen import stack_from_text

FUMEN = "v115@HhB8HeA8CeH8AeG8JeAgH"


@pytest.fixture
def command(capsys):
    def run(text):
        capsys.readouterr()
        try:
            code = main(shlex.split(text))
        except SystemExit as refusal:
            code = refusal.code
        captured = capsys.readouterr()
        return code, captured.out + captured.err

    return run


def test_play_prints_the_game_that_python_plays(command):
    game = Player(beam=2).play(seed=4, garbage_rate=1)
    code, output = command("play --game guideline --beam 2 --seed 3 --games 2 --garbage-rate 1")
    assert code == 0
    assert re.search(rf"2 +4 +{game.pieces} +{game.lines} +{game.attack} .* lost", output)


def test_bench_times_the_moves_and_the_search(command):
    code, output = command("bench cold-clear-2 --beam 1 --seconds 0.01")
    assert code == 0 and re.search(
        r"\d  placements/CPU s.*\n.*\d  pieces/CPU s, [23]\d\d nodes", output
    )


def test_rank_reads_a_fumen_as_it_reads_the_rows(command, tmp_path):
    (tmp_path / "rows.txt").write_text("\n".join(T_SPIN_DOUBLE))
    (tmp_path / "fumen.txt").write_text(FUMEN + "\n")
    boards = [*tmp_path.iterdir(), FUMEN, f"https://example.org/?{FUMEN.replace('@', '%40')}"]
    [(code, output)] = {
        command(f"rank cold-clear-2 --pieces O --held T --board '{b}'") for b in boards
    }
    assert code == 0 and re.search(r"T +yes +1,1 2,0 2,1 3,1 +full +2 +4", output)
    assert command(f"rank --pieces O --held T --board {FUMEN}") == (code, output)
    assert "only for the guideline game" in command(f"rank lee --pieces T --board {FUMEN}")[1]
    assert "damaged" in command("rank cold-clear-2 --pieces T --board v115@Hh")[1]


@pytest.mark.parametrize(
    "text",
    [
        f"{FUMEN[:12]}\n{FUMEN[12:]}\n",
        f"{FUMEN} the usual opener\n",
        f"https://example.org/?D{FUMEN[1:9]}?{FUMEN[9:]}&page=2",
        f"{FUMEN[:-3]}VQJvhAVQJ",  # the second page's piece lies on the first's
        f"{FUMEN}\nv115@vhAAgH\n",
        f"https://example.org/?{FUMEN}\nhttps://example.org/?v115@vhAAgH\n",
    ],
)
def test_a_fumen_is_read_whatever_follows_it_and_further_ones_are_mentioned(text, caplog):
    assert stack_from_text(text, 23) == Board.from_text(T_SPIN_DOUBLE, least_height=23)
    assert ("Of these 2 fumens" in caplog.text) == (text.count("@") == 2)


@pytest.mark.parametrize(
    ("fumen", "rows"),
    [
        ("v115@RhA8IeB8HeC8GeAYJvhAAAA", ["X---------", "XX--------"]),  # its garbage rises later
        ("v115@RhA8IeJ8JeAgH", ["X---------"]),  # above a full row
        ("v115@vhAAgH", ["----------"]),
    ],
)
def test_a_fumen_is_the_field_of_its_first_page(fumen, rows):
    assert stack_from_text(fumen, 20) == Board.from_text(rows, least_height=20)


def test_fumens_are_read_as_another_library_writes_them():
    library, chance = pytest.importorskip("py_fumen_py"), Random(1)
    for height in range(1, 24):
        rows = ["".join(chance.choices("IOTLJSZX___", k=9)) + "_" for _ in range(height)]
        fumen = library.encode([library.Page(field=library.Field("\n".join(rows)))])
        assert stack_from_text(fumen, 23).letters[-height:] == tuple(
            row.replace("_", "-") for row in rows
        )


def test_watch_shows_hold_previews_and_spins(command):
    code, output = command("watch cold-clear-2 --max-pieces 40")
    assert code == 0 and "T-spin double" in output
    assert re.search(r"hold: \w, next:( \w){6}, ", output)

    scene = ModernScene(
        "cold-clear-2", Namespace(board=None, weight=[], beam=16, previews=5, hold=1)
    )
    scene.begin(0, None)
    while not (scene.session.last_move and scene.session.last_move.spin == "full"):
        scene.advance(1)
    console = Console(file=io.StringIO(), width=100)
    console.print(Viewer(scene, 1, False)._screen())
    screen = console.file.getvalue()
    assert "T-spin" in screen and screen.count("[]") == 4
    assert re.search(rf"hold +{scene.session.state.held}", screen)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("play cold-clear-2 --depth 2", "--depth is only for the classic game"),
        ("play bcts --beam 2", "--beam is only for the guideline game"),
        ("play cold-clear", "did you mean 'cold-clear-2'"),
        ("play bcts --game guideline", "unknown evaluator of the guideline game"),
        ("watch cold-clear-2 --board 6x6", "10 wide"),
        ("rank cold-clear-2 --pieces T --board 10x20 --held TT", "one piece"),
    ],
)
def test_bad_options_are_named(command, text, message):
    code, output = command(text)
    assert code == 2 and message in output
