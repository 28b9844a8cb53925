"""The workbench in a real Chromium."""

import pytest
from playwright.sync_api import expect

from experiments.duels import saves
from experiments.store.lock import hold_lock
from experiments.store.outputs import Status, read_status, read_table, write_status, write_table
from tests.report.gallery import HOSTILE
from tests.report.test_browser import NARROW, PATIENCE
from tests.web.conftest import HOSTILE_FOLDER, serving


def fits_a_phone(page):
    page.set_viewport_size({"width": NARROW, "height": 800})
    page.wait_for_function(f"() => document.documentElement.scrollWidth == {NARROW}")


def test_a_file_lets_the_browser_in_and_two_servers_leave_each_other_alone(
    browser, client, root, save
):
    with serving() as second, browser.new_page() as page:
        page.set_default_timeout(PATIENCE)
        second.settle(root / "sweep", save)
        for server in (client, second):
            door = save.with_name("door.html")
            address = f"{server.base_url}/?token={server.token}"
            door.write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
            page.goto(door.as_uri(), wait_until="commit")
            page.wait_for_function(f"() => location.href == '{server.base_url}/'")
            expect(page.locator("h1")).to_have_text("Runs")
            assert page.reload().ok
        assert page.goto(f"{client.base_url}/play").ok
        assert page.evaluate("document.cookie") == ""


def test_from_the_list_to_a_comparison_and_a_run_names_stay_text(page):
    page.goto("/")
    page.get_by_label("Choose sweep").check()
    page.get_by_label("Filter").fill("onerror")
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.get_by_label(f"Choose {HOSTILE_FOLDER}").check()
    fits_a_phone(page)
    page.get_by_role("button", name="Compare 2 runs").click()
    page.get_by_role("link", name=HOSTILE_FOLDER).click()
    page.wait_for_selector("body[data-drawn]")
    page.get_by_label(f"{HOSTILE[1]} as A").check()
    expect(page.locator("#pair h3")).to_contain_text(HOSTILE[1])
    fits_a_phone(page)
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("window.injected") is None


def test_a_live_run_moves_under_the_readers_zoom_and_place(page, root):
    run, chart = root / "sweep", "document.querySelector('#ranking .chart')"
    finished, rows = read_status(run), read_table(run, "candidates", finished=True)
    with hold_lock(run):
        write_status(run, Status("running", finished.progress))
        write_table(run, "candidates", rows[rows["name"] != rows["name"][0]])
        page.clock.install()
        page.goto("/run?run=sweep&sort=name#ranking")
        expect(page.locator("#ranking .ytick")).to_have_count(len(rows) - 1)
        zoom = {"xaxis.range[0]": 1.25, "xaxis.range[1]": 1.75}
        page.evaluate(f"zoom => Plotly.relayout({chart}, zoom)", zoom)
        page.evaluate("document.querySelector('#candidate-rows').scrollTop = 30")
        top = page.locator("#ranking").bounding_box()["y"]
        write_table(run, "candidates", rows)
        write_status(run, finished)
    page.clock.fast_forward("10:00")
    expect(page.locator("#ranking .ytick")).to_have_count(len(rows))
    expect(page.locator("#verdict h2")).to_have_text("Verdict")
    page.wait_for_selector("#ranking .zoomed")
    assert page.evaluate(f"{chart}.layout.xaxis.range") == pytest.approx(list(zoom.values()))
    assert page.locator("#ranking").bounding_box()["y"] == pytest.approx(top, abs=1)
    assert page.evaluate("document.querySelector('#candidate-rows').scrollTop") == 30


def test_the_analyser_from_drawing_to_a_lost_game(page):
    page.goto("/analyser?a.run=deep/tetris&b=lee&pieces=T&seed=1")
    expect(page.locator("#player-a .moves button")).to_have_count(34)
    expect(page.locator("#height")).to_have_value("8")  # the run's own

    box = page.locator("#board").bounding_box()
    floor = box["y"] + box["height"] - 12
    page.mouse.move(box["x"] + 12, floor)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.55, floor, steps=12)
    page.mouse.up()
    page.locator("#palette [value=I]").click()
    expect(page.locator("#player-b .moves button").first).to_contain_text("1 line")

    page.locator("#player-b summary").click()
    page.locator("#player-b [name=lines]").fill("-99")
    expect(page.locator("#player-b .moves button").last).to_contain_text("1 line")
    page.wait_for_url("**b.weights.lines=-99*")
    shown = page.locator("#bench .view").all_inner_texts()
    page.reload()
    expect(page.locator("#status")).to_have_text("A and B differ.")
    assert page.locator("#bench .view").all_inner_texts() == shown

    page.locator("#player-a .move").click()
    expect(page.locator("#status")).to_contain_text("Draw on the board")  # which is empty again
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#pieces")).to_have_value("I")
    page.get_by_role("button", name="Next disagreement").click()
    expect(page.locator("#status")).to_contain_text("After")

    page.get_by_role("button", name="Paste").click()
    page.get_by_label("Rows", exact=True).fill("XX?-")
    page.get_by_role("button", name="Use this board").click()
    expect(page.locator("#pasting .message")).to_contain_text("has '?'")
    page.keyboard.press("Escape")

    page.locator("#player-a .loses").click()
    page.get_by_label("Lost game 2").click()
    page.get_by_label("Position in the game").press("End")
    fits_a_phone(page)
    page.get_by_role("button", name="Analyse this position").click()
    expect(page.locator("#player-a .message")).to_contain_text("the game is lost")


def test_a_modern_player_runs_until_it_is_paused(page):
    page.goto("/analyser?game=guideline")
    page.locator("#player-a .run").click()
    expect(page.locator("#queue .held")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    page.wait_for_url("**held=*")


def test_a_duel_by_mouse_touch_and_keys_outlasts_a_reload(page, save):
    page.goto("/play")
    page.locator("[name=name]").first.fill(HOSTILE[2])
    page.get_by_role("button", name="Start").click()
    squares, stones = page.locator(".square"), page.locator(".square .stone")
    squares.nth(0).click()
    expect(stones).to_have_count(2)
    squares.nth(6).tap()
    expect(stones).to_have_count(4)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(stones).to_have_count(6)
    page.reload()
    page.keyboard.press("u")
    expect(stones).to_have_count(4)
    assert [turn.action for turn in saves.load(save).turns][::2] == ["0", "6"]
    expect(page.locator("#turn")).to_have_text(f"{HOSTILE[2]}, your move")
    fits_a_phone(page)
