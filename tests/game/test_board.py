import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from tetrisai.board import Board
from tetrisai.errors import InputError

ROWS = ["-----", "-----", "-SS--", "SS-XX"]
TEXT = "#-----#\n#-----#\n#-SS--#\n#SS-XX#\n#######"


def test_every_form_shows_the_same_cells():
    board = Board.from_text(ROWS)
    cells = [[0] * 5, [0] * 5, [0, 1, 1, 0, 0], [1, 1, 0, 1, 1]]
    assert (board.width, board.height) == (5, 4)
    assert board.to_text() == str(board) == TEXT
    assert board.rows == (0, 0, 0b00110, 0b11011)
    assert board.to_array().tolist() == cells
    assert board == Board.from_rows(5, np.array(board.rows, dtype=np.uint32))
    assert board == eval(repr(board))
    for array in (cells, np.array(cells, dtype=bool), np.array(cells) * 7.0):
        assert Board.from_array(array) == board


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.lower(),
        TEXT.replace("-", "."),
        TEXT.replace("\n", "\r\n") + "\r\n",
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "  \n\n\t"),
        TEXT.removesuffix("#######"),
        TEXT.splitlines(keepends=True),
        "\ufeff" + TEXT,
        f"```\n{TEXT}\n```",
        "\n".join([*ROWS, "#####"]),
        "[\n" + "".join(f'    "{row}",\n' for row in ROWS) + "]",
        [" ".join(row) for row in TEXT.splitlines()],
        [",".join(row) for row in ROWS],
        tuple(ROWS),
    ],
)
def test_a_pasted_board_reads_like_a_clean_one(text):
    assert Board.from_text(text).to_text() == TEXT


CELLS = [[0] * 5, [0] * 5, [0, 1, 1, 0, 0], [1, 1, 0, 1, 1]]


def drawn(empty, filled, between="", wall="", lid="", floor=""):
    rows = [wall + between.join([empty, filled][cell] for cell in row) + wall for row in CELLS]
    return "\n".join([lid, *rows, floor])


@pytest.mark.parametrize(
    "text",
    [
        *(
            drawn(*pair)
            for pair in ("01", "07", ".#", "-#", "_X", "□■", "⬛🟦", "⬜⬛", "⬛⬜", "·█")
        ),
        drawn("⬜\ufe0f", "🟥"),
        drawn("0", "12", between=","),
        drawn("0", "1", between="\t"),
        drawn(".", "X", between=" ", floor="-----"),
        drawn(".", "X", lid="-----", floor="-----"),
        drawn(".", "#", wall="#", floor="#######"),
        drawn("-", "x", wall="|", floor="======="),
        drawn("-", "x", wall="|", floor="-------"),
        drawn("-", "x", wall="|", lid="+-----+", floor="+-----+"),
        drawn(".", "█", wall="│", lid="┌─────┐", floor="└─────┘"),
        drawn(" ", "X", wall="|"),
        drawn(" ", "#", wall="|"),
        drawn("-", "X", lid="```text", floor="```"),
        drawn("0", "2", between=",").strip().replace("\n", ";"),
        drawn("–", "G"),
        drawn("⚪", "🔴"),
        drawn(".", "\x1b[31m#\x1b[0m"),
        drawn("None", "'T'", between=", "),
        drawn("0.000e+00", "1.000e+00", between=" "),
        "\n".join(f"{3 - y} |{row}|" for y, row in enumerate(ROWS)),
        "\\n".join(ROWS),
        json.dumps(CELLS, indent=2),
        f"tensor({CELLS})",
        "int board[4][5] = " + str(CELLS).replace("[", "{").replace("]", "}") + ";",
        str([list(row.replace("-", " ")) for row in ROWS]),
        str(CELLS),
        f"board = {ROWS}",
        str([list(row) for row in ROWS]),
        *(show(np.array(CELLS, kind)) for show in (str, repr) for kind in ("i1", float, bool)),
    ],
)
def test_any_way_to_draw_a_board_reads_alike(text, caplog):
    assert Board.from_text(text).to_array().tolist() == CELLS
    assert not caplog.text


def test_cells_that_a_terminal_draws_twice_as_wide_count_once():
    rows = ["-" * 10] * 3 + ["XX--X---XX"]
    doubled = ["".join(2 * cell for cell in row) for row in rows]
    drawing = "\n".join(f"|{row}|" for row in doubled).replace("X", "█").replace("-", " ")
    assert Board.from_text(drawing) == Board.from_text(rows)
    assert Board.from_text(doubled).width == 20


STACK = ["#........#", "##...#..##", "####.#####"]


@pytest.mark.parametrize(
    ("rows", "usual_width", "width"),
    [
        (STACK, 10, 10),
        ([" ".join(row) for row in STACK], 10, 10),
        (STACK, 6, 10),
        ([f"#{row}#" for row in STACK], 10, 10),
        (STACK, 8, 8),
        ([*STACK, "#" * 10], 10, 10),
        ([*STACK, "#" * 10], 12, 8),
        ([row[0] + row[1:-1].replace("#", "█") + row[-1] for row in STACK], 10, 8),
    ],
)
def test_hashes_at_both_ends_are_cells_unless_they_look_like_a_frame(rows, usual_width, width):
    board = Board.from_text(rows, least_height=4, usual_width=usual_width)
    assert board.letters[-1] == {10: "XXXX-XXXXX", 8: "XXX-XXXX"}[width]


@pytest.mark.parametrize("width", [4, 8, 10, 12])
def test_an_empty_board_of_any_width_reads_back(width):
    assert Board.from_text(Board(width, 5).to_text()) == Board(width, 5)


def test_full_rows_are_cleared_in_every_form_and_that_is_said(caplog):
    boards = [
        Board.from_text(["-S--", "IIII", "X-XX", "XXXX"]),
        Board.from_array([[0, 1, 0, 0], [1] * 4, [1, 0, 1, 1], [1] * 4]),
        Board.from_rows(4, [2, 15, 13, 15]),
    ]
    assert {board.rows for board in boards} == {(0, 0, 2, 13)}
    assert caplog.text.count("2 of them") == 3


def test_what_is_no_drawing_is_shown_one():
    with pytest.raises(InputError, match="as in XX--X"):
        Board.from_text("v115@9gF8DeF8DeF8DeF8NeAgH")


def test_a_stack_in_the_air_gets_a_warning(caplog):
    assert Board.from_text(ROWS[::-1]) == Board.from_array(CELLS[::-1])
    assert caplog.text.count("Rows go top first") == 2


@pytest.mark.parametrize("y", range(4))
@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("----", "4 cells where others have 5"),
        ("#------#", "6 cells where others have 5"),
        ("--?--", r"has '\?'"),
        ("#-- --#", "has ' '"),
        ("--\x1b--", r"has '\\x1b'"),
        ("#-----", "has '#'"),
        ("-##--", "has '#'"),
    ],
)
def test_an_error_names_the_row(y, row, fault):
    with pytest.raises(InputError, match=f"^row {y + 1} from the top.*{fault}") as error:
        Board.from_text([*ROWS[:y], row, *ROWS[y + 1 :]])
    assert error.value.key == (y,)
    assert str(error.value).isprintable()


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: Board(3, 20), "width .* from 4 to 24, not 3"),
        (lambda: Board(25, 20), "width"),
        (lambda: Board(10, 3), "height .* from 4 to 60, not 3"),
        (lambda: Board(10, 10**12), "height"),
        (lambda: Board(10.0, 20), "width"),
        (lambda: Board("10", 20), "width"),
        (lambda: Board.from_text(" \n"), "no rows"),
        (lambda: Board.from_text(ROWS[:3]), "height"),
        (lambda: Board.from_text(None), "string"),
        (lambda: Board.from_text(TEXT.encode()), "string"),
        (lambda: Board.from_array([0] * 4), "two-dimensional"),
        (lambda: Board.from_array([[0] * 4, [0] * 5]), "equal length"),
        (lambda: Board.from_array([list(row) for row in ROWS]), "numbers"),
        (lambda: Board.from_array(np.full((4, 4), np.nan)), "numbers"),
        (lambda: Board.from_rows(4, [0, 0, 16, 0]), "row 3 .* 4 columns"),
        (lambda: Board.from_rows(4, [0, 0, 0, -1]), "row 4"),
        (lambda: Board.from_text(ROWS).after([(0, 3)]), r"\(0, 3\) is not an empty cell"),
        (lambda: Board(4, 4).after([(-1, 3)]), "not an empty cell"),
        (lambda: Board(4, 4).after([(0, 4)]), "not an empty cell"),
        (lambda: Board(4, 4).after([(0, -1), (0, 0)]), "stick out"),
        (lambda: Board(4, 4).after([(0, 3)], "Q"), "letter"),
    ],
)
def test_bad_boards_are_refused(make, fault):
    with pytest.raises(InputError, match=fault):
        make()


def test_a_board_is_a_value():
    board = Board.from_text(ROWS)
    board.to_array()[:] = 0
    board.after([(2, 3)])
    assert board.to_text() == TEXT
    for name in ("width", "rows", "anything"):
        with pytest.raises(AttributeError):
            setattr(board, name, 4)
    assert pickle.loads(pickle.dumps(board)).to_text() == copy.deepcopy(board).to_text() == TEXT
    assert len({board, Board.from_text(TEXT.replace("S", "X")), Board(5, 4), Board(6, 4)}) == 3


def test_cleared_rows_bring_down_cells_from_above_the_board():
    board = Board.from_text(["-XXX", "-OO-", "-XXX", "ZZ--"])
    after = board.after([(0, -1), (0, 0), (0, 1), (0, 2)], "I")
    assert after.to_text().split() == ["#----#", "#I---#", "#IOO-#", "#ZZ--#", "######"]


TABLE = pd.DataFrame([[0] * 5, [0] * 5, [0, 1, 0, 0, 0], [0, 1, 7, 1, 0]])
BARE = {"index": False, "header": False}


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(),
        TABLE.to_csv(index=False),
        TABLE.to_csv(header=False),
        TABLE.to_string(),
        TABLE.set_axis([4, 3, 2, 1]).to_csv(header=False),
        TABLE.to_json(),
        TABLE.to_json(orient="records"),
        TABLE.astype(float).to_csv(sep=";", decimal=",", **BARE),
        TABLE.where(TABLE > 0).to_csv(sep="\t", **BARE),
        "sep=;\n" + TABLE.map(lambda cell: "x" if cell else "").to_csv(sep=";", **BARE),
        TABLE.map(lambda cell: "🟦" if cell else "⬛").sum(axis=1).to_json(orient="values"),
    ],
)
def test_a_board_is_read_as_pandas_and_spreadsheets_write_it(text):
    assert Board.from_text(text) == Board.from_array(TABLE)
