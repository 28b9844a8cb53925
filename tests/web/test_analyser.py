"""The analyser's answers, against the players themselves."""

import pytest

from tetrisai import Board, Player, guideline

STACK = ["-" * 10] * 5 + ["XX--------", "X---XXXXXX", "XX-XXXXXXX"]
TALL = ["-" * 10] * 14 + STACK
BCTS, LEE = {"name": "bcts"}, {"name": "lee"}
CLEAR = {"name": "cold-clear-2", "search": {"beam": 2}}


def cells(move):
    return tuple(map(tuple, move["cells"]))


@pytest.mark.parametrize(
    "search", [{}, {"known_pieces": 2}, {"depth": 2}, {"known_pieces": 2, "depth": 1}], ids=str
)
def test_classic_moves_are_the_players_own_and_their_terms_add_up(client, search):
    changes = {"weights": {"holes": -2, "bumpiness": -1}}
    position = {"rows": STACK, "pieces": "t, s, z"}
    [view] = client.ask("rank", [BCTS | changes | {"search": search}], position)["views"]
    player, board = Player("bcts", **changes, **search), Board.from_text(STACK)
    expected = player.rank(board, "TSZ"[: min(player.known_pieces, player.depth)])
    assert [(cells(m), m["value"]) for m in view["moves"]] == [
        (m.cells, m.equity) for m in expected
    ]
    assert all(sum(m["terms"].values()) == pytest.approx(m["value"]) for m in view["moves"])
    after = view["moves"][view["plays"]]["after"]
    assert Board.from_text(after["rows"]) == player.play(board, sequence="TSZ", max_pieces=1).board
    assert after["pieces"].startswith("SZ")


def test_modern_moves_are_the_players_own(client):
    position = {"rows": TALL, "pieces": "ITOLJS", "back_to_back": True, "generator": "bag"}
    [view] = client.ask("rank", [CLEAR], position, "guideline")["views"]
    player = guideline.Player(beam=2)
    state = guideline.State(Board.from_text(TALL), "ITOLJS", back_to_back=True)
    assert [m["value"] for m in view["moves"]] == [each.score for each in player.rank(state)]
    played, chosen = view["moves"][view["plays"]], player.choose(state)
    assert [(x, 21 - y) for x, y in played["cells"]] == list(chosen.cells)
    spin = next(m for m in view["moves"] if "T-spin double" in m["remark"])
    assert spin["remark"] == "hold, back-to-back T-spin double"
    assert spin["terms"]["spin_clears_2"] == player.weights["spin_clears_2"]
    after = spin["after"]
    assert (after["held"], after["combo"], after["rows"][-1]) == ("I", 1, "XX--------")
    assert after["pieces"][:5] == "OLJSZ"  # the last of the bag


def test_both_play_by_the_first_players_rules_unless_others_are_named(client):
    players = [{"name": "tengstrand-2011"}, BCTS]
    for more, rules in ({}, "basic"), ({"rules": "drop"}, "drop"):
        answer = client.ask("rank", players, {"rows": STACK}, **more)
        ours, theirs = ({cells(move) for move in view["moves"]} for view in answer["views"])
        legal = Player("bcts", rules=rules).rank(Board.from_text(STACK), "T")
        assert ours == theirs == {move.cells for move in legal}


def test_a_runs_candidate_comes_with_its_weights_and_its_board(client):
    candidate = {"run": "deep/tetris", "name": "holes=-8"}
    assert "holes=-8" in client.get("/api/candidates?run=deep/tetris").json()["names"]
    assert client.ask("rank", [candidate])["views"][0]["weights"]["holes"] == -8
    assert client.ask("home", [candidate]) == {"size": [10, 8]}


def test_the_next_disagreement_is_the_first(client):
    weights = {"holes": -4}
    answer = client.ask("disagreement", [BCTS, BCTS | {"weights": weights}], {"seed": 4})
    assert answer["end"] == "differ"
    assert answer["played"] == answer["trail"][-1]["placed"] > 2
    players = Player("bcts"), Player("bcts", weights=weights)
    agree = []
    for position in answer["trail"]:
        board, piece = Board.from_text(position["rows"]), position["pieces"][0]
        agree.append(len({player.rank(board, piece)[0].cells for player in players}) == 1)
    assert agree == [True] * (len(agree) - 1) + [False]


def test_equal_players_agree_until_they_lose_or_time_is_up(client, root, save):
    assert client.ask("disagreement", [LEE, LEE], {"generator": "sz"})["end"] == "lost"
    client.ask("rank", [BCTS], {"rows": TALL})
    client.settle(root, save, patience=2)
    assert client.ask("disagreement", [BCTS, BCTS], {"rows": TALL})["end"] == "agree"


@pytest.mark.parametrize(("game", "player"), [("tetris", LEE), ("guideline", CLEAR)])
def test_lost_games_are_played_as_the_analyser_ranks_them(client, game, player):
    games = client.ask("losses", [player], game=game, garbage_rate=2)["games"]
    assert len({str(frames) for frames in games}) == 6
    for frames in games:
        assert [bool(frame["cells"]) for frame in frames] == [True] * (len(frames) - 1) + [False]
    for frame in games[0][-3:-1]:
        [view] = client.ask("rank", [player], frame["position"], game)["views"]
        assert view["moves"][view["plays"]]["cells"] == frame["cells"]


def test_a_pasted_stack_lies_on_the_floor(client):
    answer = client.ask("pasted", [BCTS], text="[[1,1,0,0],\n [1,0,1,1]]")
    assert answer["rows"] == ["----"] * 6 + ["XX--", "X-XX"]
    assert "10 wide" in client.ask("pasted", [CLEAR], game="guideline", text="XX--")["message"]


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ({"rows": [*STACK, "XXXXXXXXXX"]}, "is full"),
        ({"rows": [*STACK, "X-"]}, "has 2 cells"),
        ({"rows": ["-" * 10] * 61}, "from 4 to 60"),
        ({"rows": []}, "no rows"),
        ({"pieces": "TQ"}, "'Q' is not a piece"),
        ({"seed": "soon"}, "seed: expected"),
    ],
)
def test_a_bad_position_gets_a_message(client, position, message):
    assert message in client.ask("rank", [BCTS], position)["message"]


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ({"name": "bctz"}, "did you mean 'bcts'"),
        ({"name": "configs/my_evaluator.py"}, "unknown player"),
        ({"name": "tables-10x10"}, "cover only a board of 10x10"),
        (BCTS | {"search": {"depth": 9}}, "depth must be from 1 to 3"),
        (BCTS | {"weights": {"hole": 1}}, "unknown weight"),
        ({"run": "deep/tetris", "name": "nobody"}, "has no candidate"),
    ],
)
def test_a_player_that_cannot_play_says_why_and_the_other_plays(client, player, message):
    views = client.ask("rank", [player, BCTS])["views"]
    assert message in views[0]["message"]
    assert len(views[1]["moves"]) == 34


@pytest.mark.parametrize(
    ("code", "patience", "message"),
    [
        ("while True: pass", 1, "no answer came within 1 s"),
        ("import os; os._exit(3)", 120, "crashed"),
    ],
    ids=["endless", "crash"],
)
def test_the_server_outlives_a_player(client, root, save, code, patience, message):
    mine = root.parent / "mine.py"
    mine.write_text(f"{code}\ndef evaluate(heights): return 0")
    client.settle(root, save, own=[str(mine)], patience=patience)
    assert message in client.ask("rank", [{"name": str(mine)}])["message"]
    client.settle(root, save)
    assert client.ask("home", [BCTS]) == {"size": None}
