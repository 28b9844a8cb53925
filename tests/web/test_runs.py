"""The pages of runs, as the server sends them."""

import json
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import experiments
from experiments.core import formatting
from experiments.store.lock import hold_lock
from experiments.store.outputs import Status, read_table, write_status, write_table


def get(client, path, **query):
    return BeautifulSoup(client.get(path, params=query).text, "html.parser")


def texts(page, selector):
    return [" ".join(each.get_text().split()) for each in page.select(selector)]


def names(client, **query):
    page = get(client, "/run", run="sweep", **query)
    return [radio["value"] for radio in page.select("[name=a]")]


def test_the_list_has_each_run_with_its_state_and_verdict(client, root):
    for name in ("going", "killed"):
        write_status(shutil.copytree(root / "sweep", root / name), Status("running"))
    (shutil.copytree(root / "sweep", root / "torn") / "manifest.json").write_text("{")
    with hold_lock(root / "going"):
        page = get(client, "/")
    states = dict(zip(texts(page, ".name a"), texts(page, ".pill"), strict=True))
    assert next(iter(states)) == "going"
    expected = {"going": "running", "killed": "interrupted", "torn": "unreadable"}
    assert states.items() >= {**expected, "sweep": "finished", "deep/tetris": "finished"}.items()
    best = experiments.load(root / "sweep").verdict.best
    assert texts(page, "#run-sweep .verdict") == [f"Use '{best}'."]
    page = get(client, "/", filter="TETRIS finished")
    assert texts(page, "tr:not([hidden]) .name a") == ["deep/tetris"]
    assert texts(get(client, "/", sort="-name"), ".name a") == sorted(states, reverse=True)


def test_the_folder_may_be_one_run_or_not_exist_yet(client, root, save):
    client.settle(root / "sweep", save)
    assert get(client, "/").select_one(".name a")["href"] == "/run?run=."
    assert texts(get(client, "/run", run="."), "h1") == ["toy finished"]
    client.settle(root / "later", save)
    assert texts(get(client, "/"), "h2") == ["No runs here yet"]


def test_a_run_shows_the_very_figures_of_its_report(client, originals):
    file = (originals / "sweep/report.html").read_bytes()
    report = BeautifulSoup(file.partition(b"<script>")[0], "html.parser")  # without plotly.js
    ours, theirs = (
        [json.loads(script.string) for script in page.select(".chart + script")]
        for page in (get(client, "/run", run="sweep"), report)
    )
    assert ours == theirs != []


def test_a_large_run_comes_first_with_its_opening_figures(client, monkeypatch):
    monkeypatch.setattr("experiments.web.runs._MANY_BLOCKS", 10)
    brief, whole = (get(client, "/run", run="sweep", **query) for query in ({}, {"whole": ""}))
    assert [bool(brief.select(part)) for part in ("#ranking", "#spending")] == [True, False]
    assert [bool(whole.select(part)) for part in ("#ranking", "#spending")] == [True, True]
    assert [bool(page.select("[data-brief]")) for page in (brief, whole)] == [True, False]


def test_candidates_are_sorted_and_filtered(client, root):
    rows = experiments.load(root / "sweep").candidates
    assert names(client) == names(client, sort="nonsense", page="x") == list(rows["name"])
    assert names(client, sort="score") == list(rows.sort_values("score", kind="stable")["name"])
    assert names(client, sort="-b")[0] == "b=2"
    assert names(client, filter="IDLE") == [name for name in rows["name"] if "idle" in name]
    assert set(names(client, filter="a >= 2 a<3")) == {"a=2", "a=2.5"}
    page = get(client, "/run", run="sweep", filter="scor>1")
    assert "did you mean 'score'" in texts(page, "#candidate-count")[0]


def test_a_long_table_is_cut_into_pages(client, monkeypatch):
    everyone = names(client)
    monkeypatch.setattr("experiments.web.candidates._ROWS_A_PAGE", 5)
    assert names(client, page=2) == everyone[5:10]
    assert names(client, page=99) == everyone[(len(everyone) - 1) // 5 * 5 :]


def test_any_two_candidates_are_compared(client, root):
    estimate, low, high = experiments.load(root / "sweep").difference("a=0", "a=2")
    page = get(client, "/run", run="sweep", a="a=0", b="a=2")
    assert texts(page, "#pair h3") == ["'a=2' is better than 'a=0'."]
    shown = [formatting.number(estimate), formatting.interval(low, high, signed=True)]
    assert texts(page, "#pair dd")[-2:] == shown
    assert texts(page, "#pair td") == ["a", "0", "2"]
    assert "has no candidate" in texts(get(client, "/run", run="sweep", a="x"), "#pair h3")[0]


def test_runs_stand_side_by_side_with_those_of_their_game(client, root, run_toy):
    run_toy(out="results/other", seed=2)
    page = get(client, "/compare", run=["sweep", "deep/tetris", "other"])
    assert [texts(section, "p a") for section in page.select("[id^=runs-]")] == [
        ["sweep", "other"],
        ["deep/tetris"],
    ]
    seed = experiments.load(root / "sweep").manifest.seed
    assert ["seed", str(seed), str(seed), "2"] in [texts(row, "td") for row in page.select("tr")]


@pytest.mark.parametrize("file", ["manifest.json", "status.json", "tables/candidates.parquet"])
def test_a_damaged_run_gets_a_message(client, root, file):
    (root / "sweep" / file).write_bytes(b"torn")
    assert f"{file} is damaged" in texts(get(client, "/run", run="sweep"), "#fault")[0]


def test_so_does_one_whose_tables_do_not_fit(client, root):
    candidates = read_table(root / "sweep", "candidates", finished=True)
    write_table(root / "sweep", "candidates", candidates.drop(columns="status"))
    assert "sweep is damaged" in texts(get(client, "/run", run="sweep"), "#fault")[0]


def test_a_run_that_has_only_begun_is_shown(client, root):
    (root / "new").mkdir()
    shutil.copy(root / "sweep/manifest.json", root / "new")
    assert texts(get(client, "/run", run="new", a="x", sort="score"), "h2")[0] == "No verdict yet"
    assert "none yet" in get(client, "/compare", run=["new", "sweep"]).get_text()


def test_the_runs_of_the_first_release_are_shown(client, save):
    client.settle(Path(__file__).parents[1] / "runner/formats/1", save)
    links = [link["href"] for link in get(client, "/").select(".name a")]
    assert len(links) > 3
    for link in links:
        assert 'id="candidate-baseline"' in client.get(f"{link}&filter=baseline").text
