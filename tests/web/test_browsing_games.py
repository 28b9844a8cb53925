"""In a real Chromium, the analyser and the duels lose nobody's work."""

from dataclasses import replace
from pathlib import Path

import yaml
from playwright.sync_api import expect

from experiments.config import load
from experiments.duels import saves
from tests.web.test_duel import actions, begin
from tetrisai import Player

STACK = ["#........#", "##...#..##", "####.#####"]


def paste(page, rows):
    page.get_by_role("button", name="Paste").click()
    page.get_by_label("Rows", exact=True).fill("\n".join(rows))
    page.get_by_role("button", name="Use this board").click()
    expect(page.locator("#pasting")).to_be_hidden()


def board(page):
    page.get_by_role("button", name="Paste").click()
    rows = page.get_by_label("Rows", exact=True).input_value().split()
    page.keyboard.press("Escape")
    return rows


def test_a_board_stays_as_it_was_pasted_through_other_players_and_games(page):
    page.goto("/analyser?a=lee&b=bcts&b.weights.holes=-3&pieces=T")
    paste(page, STACK)
    stack = [row.replace("#", "X").replace(".", "-") for row in STACK]
    assert board(page) == ["-" * 10] * 17 + stack
    paste(page, whole := ["-" * 10] * 7 + stack)
    page.get_by_label("Player A", exact=True).last.select_option("run:deep/tetris")  # of 10x8
    page.wait_for_url("**a.run=*")
    assert board(page) == whole
    link = page.url

    page.get_by_text("Modern").click()
    page.locator("#bag").fill("SZ")
    page.wait_for_url("**bag=SZ*")
    paste(page, STACK[1:])
    expect(page.locator("#bag")).to_have_value("IOTLJSZ")
    page.locator("#combo").fill("3")
    page.locator("#combo").fill("")
    page.locator("#combo").blur()
    expect(page.locator("#combo")).to_have_value("0")

    page.get_by_text("Classic", exact=True).click()
    page.wait_for_url(link)
    page.locator("#back").click()
    expect(page.locator("#height")).to_have_value("20")


def test_a_copied_player_has_its_own_parameters_and_the_focus_stays(page):
    page.goto("/analyser?a=tengstrand-1.4.1&a.weights.height_decay=0.5&b=lee&size=10x8")
    page.locator("#player-a summary").click()
    page.locator("#player-a .copy").click()
    expect(page.locator("#toast")).to_contain_text("copied")
    copied = yaml.safe_load(page.evaluate("navigator.clipboard.readText()"))
    weights = Player("tengstrand-1.4.1", weights={"height_decay": 0.5}).evaluator.weights
    assert (copied["evaluator"], copied["weights"]) == ("tengstrand-1.4.1", weights)
    assert load({"problem": copied}).plan.problem.baseline.settings["rules"] == "analyzer"

    page.locator("#player-b .moves button").first.dblclick()
    page.wait_for_url("**placed=1*")
    expect(page.locator("#player-b .moves button").first).to_be_focused()


def test_an_own_function_is_given_its_weights(page, client, root, save):
    mine = Path(__file__).parents[2] / "configs/my_evaluator.py"
    client.settle(root, save, own=[str(mine)])
    page.goto(f"/analyser?a={mine}&b=dellacherie&size=10x8&pieces=T")
    expect(page.locator("#player-a .message")).to_contain_text("No weights were given")
    weights = yaml.safe_load(mine.with_name("my-evaluator.yaml").read_text())["problem"]["weights"]
    page.locator("#player-a").get_by_label("New weights").fill("holes: 4,5")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("a name and a number")
    page.locator("#player-a").get_by_label("New weights").fill(str(weights))
    page.keyboard.press("Enter")
    expect(page.locator("#player-a .moves button")).to_have_count(34)


def test_a_swipe_scrolls_and_a_tap_draws(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/analyser?a=lee&b=lee&size=10x8")
    page.locator("#board").scroll_into_view_if_needed()
    box, before = page.locator("#board").bounding_box(), page.evaluate("scrollY")
    x, y = box["x"] + box["width"] - 20, box["y"] + box["height"] - 20
    touch = page.context.new_cdp_session(page)
    for kind, rise in ("Start", 0), ("Move", 40), ("Move", 120), ("End", None):
        points = [] if rise is None else [{"x": x, "y": y - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_function(f"() => scrollY > {before}")
    assert board(page) == ["-" * 10] * 8
    page.locator("#board").tap(position={"x": 20, "y": box["height"] - 20})
    assert board(page)[-1] == "X" + "-" * 9


def test_a_double_click_or_tap_is_one_action_and_a_new_game_asks_first(page, client, save):
    begin(client)
    page.goto("/play")
    squares, stones = page.locator(".square"), page.locator(".square .stone")
    box = squares.nth(3).bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    for count in (1, 2):  # the first is answered before the second comes
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(stones).to_have_count(1)
    # A busy machine could not tap quickly enough, so the taps bring their own times.
    tap = """(square, time) => {
        const click = new PointerEvent("click", {bubbles: true, detail: 1, pointerType: "touch"});
        square.dispatchEvent(Object.defineProperty(click, "timeStamp", {value: time}));
    }"""
    for time in (1e6, 1e6 + 200):
        squares.nth(0).evaluate(tap, time)
        expect(stones).to_have_count(2)

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.get_by_role("button", name="Start").click()
    assert "unfinished" in asked[0]

    page.locator("#resign").hover()
    for _ in range(2):
        page.mouse.down()
        page.mouse.up()
        expect(page.locator("#turn")).to_contain_text("Ada resigned")
    page.locator("#undo").click()  # which waits for all that was sent before it
    expect(page.locator("#turn")).to_have_text("Ada, your move")
    assert actions(save) == ["3", "0"]


def test_the_game_goes_on_after_a_restart_or_a_timeout(page, client, root, save):
    begin(client, second={"level": "hard"})
    page.goto("/play")
    page.route("**/play", lambda route: route.abort() if actions(save) else route.continue_())
    page.locator(".square").nth(3).click()
    expect(page.locator("#turn")).to_have_text("Waiting for the workbench…")
    duel = saves.load(save)
    duel.seats = (
        duel.seats[0],
        duel.seats[1]._replace(computer=replace(duel.mover.computer, depth=14)),
    )
    saves.save(duel, save)
    client.settle(root, save, patience=0.01)
    page.unroute("**/play")
    expect(page.locator("#turn")).to_have_text("Ada, your move")
    expect(page.locator("#notice")).to_contain_text("--patience")

    page.get_by_label("Who plays Yellow").select_option("human")
    expect(page.locator("[data-side='1'] [selected]")).to_have_text("human")
    assert saves.load(save).seats[1][:3] == ("Player 2", "human", None)
    assert str(save) in page.locator("header code").inner_text()
    page.set_viewport_size({"width": 740, "height": 340})
    assert page.locator("#grid").bounding_box()["height"] <= 340
