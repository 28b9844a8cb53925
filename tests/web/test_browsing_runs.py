"""In a real Chromium, the pages of runs say nothing that the run does not."""

import re
import time
from contextlib import nullcontext

import yaml
from playwright.sync_api import expect

import experiments
from experiments.core import formatting
from experiments.core.progress import Progress
from experiments.store.lock import hold_lock
from experiments.store.outputs import Status, read_table, write_status, write_table
from tests.report.gallery import CONFIGS, play
from tests.web.conftest import TETRIS


def cells(page, selector):
    return [row.split("\t") for row in page.locator(f"{selector} tbody tr").all_inner_texts()]


def test_a_comparison_has_every_difference_in_full(page, root):
    values = [1 + step / 64 for step in range(30)]
    measure = {"metric": "filled_cells", "pieces": 2000}
    play({"measure": measure, "search": {"parameters": {"table_1": values}}}, root / "other")
    page.goto("/compare?run=sweep&run=other")
    rows = {key: texts for key, *texts in cells(page, "#differences")}
    assert rows["measure.metric"][1] == "filled_cells"
    assert rows["search.parameters.idle"] == ["[0, 1, 2]", "not set"]
    assert yaml.safe_load(rows["search.parameters.table_1"][1]) == values
    assert page.locator("#differences .scroll").evaluate("e => e.scrollWidth == e.clientWidth")


def test_each_stage_has_its_own_gain_and_the_first_screen_has_the_whole_once(page, root):
    search = {"parameters": {"a": [2]}, "then": {"parameters": {"b": [1]}}}
    run = play({"problem": {"weights": {"b": 0.3}}, "search": search}, root / "stages")
    page.goto("/run?run=stages")
    start = run.parameters["candidate"][0]
    own = formatting.number(run.difference(run.verdict.best, start).estimate, signed=True)
    assert page.locator("#stages tbody tr").last.inner_text().split("\t")[-1].startswith(own)
    second = page.locator("#tables table").last.inner_text()
    assert own in second and "unproven" in second

    assert page.locator("#verdict").inner_text().count(formatting.number(run.verdict.gain)) == 1
    page.get_by_role("button", name="Copy as YAML").click()
    page.wait_for_selector("[data-said=copied]")
    copied = yaml.safe_load(page.evaluate("navigator.clipboard.readText()"))
    assert copied == {"weights": run.best_weights}
    with page.expect_download() as download:
        page.get_by_role("link", name="Download best.yaml").click()
    assert download.value.path().read_bytes() == (root / "stages/best.yaml").read_bytes()


def test_the_verdicts_two_get_its_figures_and_the_table_keeps_its_page(page, root, monkeypatch):
    monkeypatch.setattr("experiments.web.candidates._ROWS_A_PAGE", 1)
    verdict = experiments.load(root / "sweep").verdict
    page.goto(f"/run?run=sweep&a=baseline&b={verdict.best}&page=2")
    expect(page.locator("#pair h3")).to_have_text(f"Use '{verdict.best}'.")
    shown = formatting.interval(-verdict.gain_high, -verdict.gain_low, signed=True)
    expect(page.locator("#pair dd").last).to_have_text(shown)
    page.locator("[name=a]").check()
    expect(page.locator("#pair .note")).to_contain_text("of the search, and no verdict")
    expect(page.locator(".pages")).to_contain_text("2 of")


def test_figures_are_filtered_as_they_are_printed_and_keep_their_units(page, root):
    rows = read_table(root / "sweep", "candidates", finished=True)
    rows["score"] = [6e6, 4.5e6] + [100.0] * (len(rows) - 2)
    rows.loc[0, ["low", "high", "difference_low", "difference_high"]] = 5e6, 7e6, -674, 3.68e6
    write_table(root / "sweep", "candidates", rows)
    page.goto("/run?run=sweep")
    expect(page.locator("#candidate-rows tbody tr").first).to_contain_text("-674 to +3,680,000")
    answers = {
        "score>4 000 000": "2 of",
        "score>5 million": "1 of",
        "Score >= 4,500,000 baseline": "0 of",
        "score>4 milion": "No name or status has 'milion'",
        "confirmed_scor>1": "did you mean 'confirmed_score'",
    }
    for words, answer in answers.items():
        page.get_by_label("Filter the candidates").fill(words)
        expect(page.locator("#candidate-count")).to_contain_text(answer)


def test_a_parameter_may_have_the_name_of_a_column(page, root):
    weights, tried = {"place": 1, "Status": 1}, {"place": [70], "Status": [30]}
    config = {
        "problem": {"function": lambda weights, seed: sum(weights.values()), "weights": weights},
        "search": {"parameters": tried},
    }
    experiments.run(config, out=root / "named", backend="inline", progress=False)
    page.goto("/run?run=named&filter=place>0")
    headings = page.locator("#candidate-rows th").all_inner_texts()
    assert headings[-3:] == ["Status", "place", "Status (parameter)"]
    assert [row[-3:] for row in cells(page, "#candidate-rows")][:2] == [
        ["leader", "70", "1"],
        ["dropped", "1", "30"],
    ]


def test_samples_have_no_verdict_colour_and_the_dagger_has_its_legend(page, root):
    play(CONFIGS["optimiser"], root / "cma")
    rows = read_table(root / "cma", "candidates", finished=True)
    samples = rows.index[rows["status"] == "sample"]
    rows.loc[samples, ["difference", "difference_low", "difference_high"]] = 5.0, 4.0, 6.0
    rows.loc[samples[0], "score"] = float("nan")
    write_table(root / "cma", "candidates", rows)
    page.goto("/run?run=cma&filter=sample")
    expect(page.locator("#candidate-rows .withheld")).to_contain_text("†")
    expect(page.locator("#candidate-count")).to_contain_text("† Here only bounds")
    assert page.locator("#candidate-rows :is(.better, .worse)").count() == 0


def test_a_slow_run_tells_the_time_of_its_last_news(page, root):
    status = Status("running", Progress(last_news=time.time() - 156))
    with hold_lock(root / "sweep"):
        write_status(root / "sweep", status)
        page.goto("/run?run=sweep")
        expect(page.locator("#standing")).to_contain_text(re.compile(r"last news \d min \d+ s ago"))


def test_an_open_page_shows_the_replay_of_a_new_winner(page, root):
    def run_with(holes):
        problem = TETRIS["problem"] | {"weights": {"holes": 4}}
        config = TETRIS | {"problem": problem, "search": {"parameters": {"holes": holes}}}
        return experiments.run(config, out=root / "growing", backend="inline", progress=False)

    run_with([9])
    page.clock.install()
    page.goto("/run?run=growing")
    page.wait_for_selector("body[data-drawn]")
    script = page.locator(".replay script")
    before, run = script.text_content(), run_with([9, -4])
    assert run.verdict.significant
    page.clock.fast_forward("10:00")
    expect(page.locator("#replay .note")).to_contain_text(run.verdict.best)
    assert script.text_content() != before
    expect(page.locator(".replay .caption")).to_have_text(run.replay.captions[-1])


def test_the_progress_of_fits_and_then_of_play_only_grows(page, root, monkeypatch):
    seen = []
    monkeypatch.setattr("experiments.core.progress.Periodic.do_if_due", lambda duty: duty.action())
    monkeypatch.setattr(
        "experiments.runner.start.open_observer", lambda _: nullcontext(seen.append)
    )
    play(CONFIGS["learn"], root / "fits", progress=True)
    shares = [progress.share_done for progress in seen]
    assert shares == sorted(shares) and shares[-1] == 1
    last_fit = [progress for progress in seen if progress.unit == "steps"][-1]
    first_play = seen[seen.index(last_fit) + 1]
    shown = []
    with hold_lock(root / "fits"):
        for progress in (last_fit, first_play):
            write_status(root / "fits", Status("running", progress))
            page.goto("/")
            shown.append(page.locator("#run-fits progress").evaluate("bar => bar.value"))
    assert 0 < shown[0] <= shown[1] < 1
