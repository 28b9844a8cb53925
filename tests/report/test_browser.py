"""The report in a real Chromium."""

import copy
import shutil
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from experiments.report import write_report
from experiments.report.plots import charts_of
from tests.report.gallery import HOSTILE

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
WIDE, NARROW = 1100, 360
PATIENCE = 120_000  # milliseconds, for a busy machine

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, tmp_path, monkeypatch):
    """Opens a run's report. The test fails if the page logs an error or asks for anything.

    Drawing is slow, so a test may name the `charts` that its page is to have.
    """
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(PATIENCE)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )

    def visit(run, width=WIDE, charts=None):
        def named(view, brief):
            return {name: chart for name, chart in charts_of(view).items() if name in charts}

        if charts is not None:
            monkeypatch.setattr("experiments.report.page.charts_of", named)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(write_report(run, tmp_path / "report.html").as_uri())
        page.wait_for_selector("body[data-drawn]", state="attached")
        return page

    visit.page = page
    yield visit
    page.close()
    assert faults == []


@pytest.mark.parametrize(
    ("kind", "width", "charts"),
    [
        ("grid", NARROW, None),
        ("optimiser", NARROW, ["progress", "paths"]),
        ("learn", WIDE, ["learning"]),
    ],
)
def test_every_chart_is_drawn_within_the_screen(visit, gallery, kind, width, charts):
    run = gallery(kind)
    page = visit(run, width, charts)
    for name in charts or run.plot.available:
        assert page.locator(f"#{name} :is(.trace, .hm)").count() > 0, name
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#verdict .text").inner_text() == run.verdict.text


def test_hostile_names_stay_text(visit, gallery):
    run = gallery("hostile")
    page = visit(run, charts=["ranking", "distribution"])
    assert page.locator("h1").inner_text() == run.name
    assert page.locator("#ranking .ytick").all_text_contents() == [*HOSTILE, "baseline"]
    assert page.locator("#tables td.words:nth-child(2)").all_text_contents()[:4] == HOSTILE
    for chart, trace in (("ranking", 3), ("distribution", 1)):
        page.evaluate(
            "([id, point]) => Plotly.Fx.hover(document.querySelector(id), [point])",
            [f"#{chart} .chart", {"curveNumber": trace, "pointNumber": 3}],
        )
        expect(page.locator(f"#{chart} .hovertext")).to_contain_text(HOSTILE[3], timeout=PATIENCE)
    assert page.locator("img, .chart .main-svg a").count() == 0
    assert page.evaluate("window.injected") is None


def test_the_distribution_zooms_and_follows_dark_mode(visit, gallery):
    page = visit(gallery("alone"), charts=["distribution"])
    area = page.locator("#distribution .nsewdrag")
    span = "document.querySelector('#distribution .chart').layout.xaxis.range"
    start, end = page.evaluate(span)
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + 200, steps=3)
    page.mouse.up()
    page.wait_for_function(f"() => {span}[0] > {start + (end - start) / 3}")

    page.emulate_media(color_scheme="dark")
    for part in ("#distribution", "#distribution .main-svg"):
        dark = "rgb(26, 32, 44)"
        expect(page.locator(part).first).to_have_css("background-color", dark, timeout=PATIENCE)


def test_the_replay_plays_pauses_and_steps(visit, gallery):
    page = visit(gallery("duel"), charts=[])
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    press = lambda name: page.get_by_role("button", name=name, exact=True).dispatch_event("click")  # noqa: E731
    picture = "document.querySelector('.replay canvas').toDataURL()"

    def frame():
        return HOSTILE.index(page.locator(".replay .caption").text_content())

    last = page.evaluate(picture)
    press("Play")
    assert frame() == 0
    assert page.evaluate(picture) != last
    page.clock.run_for(350)
    assert frame() == 1
    press("Pause")
    page.clock.run_for(5000)
    assert frame() == 1
    press("Step")
    assert frame() == 2
    press("Back")
    assert frame() == 1
    press("Play")
    page.clock.run_for(5000)
    assert (frame(), page.evaluate(picture)) == (3, last)


def test_a_log_axis_keeps_its_numbers_when_zoomed(visit, gallery):
    page = visit(gallery("unbeaten"), charts=["ranking"])
    zoom = "change => Plotly.relayout(document.querySelector('#ranking .chart'), change)"
    for ends in ([2.05, 2.2], [1.1, 2.6]):
        page.evaluate(zoom, {"xaxis.range": ends})
        assert page.locator("#ranking .xtick").count() >= 2


def test_a_running_page_reloads_itself_but_not_under_a_zoom(visit, gallery, tmp_path):
    run = copy.copy(gallery("alone"))
    run.state, run.verdict, run.replay = "running", None, None
    visit.page.clock.install()
    page = visit(run, charts=["ranking"])
    zoom = "change => Plotly.relayout(document.querySelector('#ranking .chart'), change)"
    page.evaluate(zoom, {"xaxis.range[0]": 1, "xaxis.range[1]": 2})
    write_report(gallery("alone"), tmp_path / "report.html")
    page.evaluate("window.stays = true")
    page.clock.run_for(20_000)
    assert page.evaluate("window.stays") and page.locator("#standing").count() == 1
    page.evaluate(zoom, {"xaxis.autorange": True})
    page.clock.fast_forward(6000)
    page.wait_for_selector("#verdict .advice")


def test_the_page_of_a_killed_run_says_when_it_was_written(visit, gallery):
    run = copy.copy(gallery("alone"))
    run.state, run.verdict, run.replay = "running", None, None
    visit.page.clock.install(time=time.time() + 630)
    text = visit(run, charts=[]).locator("#standing").inner_text()
    assert "When this page was written" in text and "10 minutes ago" in text


def test_the_weights_are_downloaded_from_the_file_alone(visit, gallery):
    page = visit(run := gallery("sweep"), charts=[])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download best.yaml").click()
    assert download.value.path().read_bytes() == (run.path / "best.yaml").read_bytes()
    page.get_by_role("button", name="Copy as YAML").click()
    page.wait_for_selector("[data-said=copied]")
