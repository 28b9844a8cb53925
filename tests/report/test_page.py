import copy
import re
import shutil
import signal
import subprocess
import sys
from html import unescape

import pandas as pd
import pytest

import experiments
from experiments.report import write_report
from experiments.report.__main__ import main
from experiments.report.page import render_report
from tests.report.gallery import CONFIGS, HOSTILE, play
from tests.toy import Toy, ToyFitter


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def test_the_verdict_comes_first(gallery):
    run = gallery("sweep")
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert sections(page) == ["verdict", *run.plot.available, "replay", "tables", "reproduce"]
    assert run.verdict.text in unescape(page[: page.index("<nav")])


def test_a_rebuilt_report_is_the_one_that_the_run_wrote(gallery, tmp_path):
    run = gallery("optimiser")
    rebuilt = write_report(experiments.load(run.path), tmp_path / "again.html")
    assert rebuilt.read_bytes() == (run.path / "report.html").read_bytes()


def test_the_config_on_the_page_reproduces_the_run(gallery, tmp_path, toy_game):
    run = gallery("sobol")
    shown = re.search(r"config.yaml</h3><pre[^>]*>(.*?)</pre>", render_report(run), re.S)[1]
    (tmp_path / "config.yaml").write_text(unescape(shown))
    again = experiments.run(tmp_path / "config.yaml", out=tmp_path / "again", backend="inline")
    assert again.candidates.equals(run.candidates)


@pytest.mark.parametrize("kind", ["grid", "sobol", "optimiser", "learn"])
def test_a_live_run_has_a_page_from_its_first_block_on(kind, tmp_path, monkeypatch):
    pages, blocks, real_play = [], iter(range(10**6)), Toy.play

    def look_and_play(*arguments):
        if next(blocks) in (0, 9, 60) and (tmp_path / "manifest.json").exists():
            pages.append(render_report(experiments.load(tmp_path)))
        return real_play(*arguments)

    monkeypatch.setattr(Toy, "play", look_and_play)
    play(CONFIGS[kind], tmp_path)
    assert len(pages) >= 2
    assert all("the run was running" in page and "No verdict yet" in page for page in pages)


@pytest.mark.parametrize("kind", ["grid", "sobol", "optimiser"])
def test_a_paused_run_has_a_provisional_page(kind, tmp_path, monkeypatch):
    played, real_play = iter(range(10**6)), Toy.play

    def play_until_terminated(*arguments):
        if next(played) == 70:
            signal.raise_signal(signal.SIGTERM)
        return real_play(*arguments)

    monkeypatch.setattr(Toy, "play", play_until_terminated)
    with pytest.raises(SystemExit):
        play(CONFIGS[kind], tmp_path)
    page = render_report(experiments.load(tmp_path))
    assert "The command that started it resumes it" in page
    assert "ranking" in sections(page)
    assert "confirmation" not in sections(page)


@pytest.mark.parametrize("kind", ["sobol", "optimiser", "learn"])
def test_a_page_can_be_made_between_the_writing_of_two_tables(gallery, kind):
    for table in ("candidates", "history", "parameters", "responses", "curves", "blocks"):
        run = copy.copy(gallery(kind))
        setattr(run, table, pd.DataFrame())
        assert ("ranking" in sections(render_report(run))) == (table != "candidates")


def test_ten_thousand_candidates_fit_in_ten_megabytes(tmp_path):
    values = {"min": 0, "max": 3, "count": 100}
    search = {"method": "grid", "parameters": {"a": values, "b": values}}
    run = play(
        {"search": search, "measure": {"pieces": 1000, "estimator": "count"}}, tmp_path, report=True
    )
    assert len(run.candidates) >= 10_000
    assert {"field", "heat_map"} <= set(run.plot.available)
    assert (tmp_path / "report.html").stat().st_size < 10_000_000


def test_a_run_shows_itself_as_a_table_of_text(gallery):
    run = gallery("hostile")
    html = run._repr_html_()
    assert html.count("<tr>") == 1 + len(run.candidates)
    assert all(name in unescape(html) and name not in html for name in HOSTILE)


def test_the_command_prints_the_verdict_and_rebuilds_the_report_without_ray_or_numba(
    gallery, tmp_path
):
    run = gallery("sweep")
    folder = shutil.copytree(run.path, tmp_path / "run", ignore=shutil.ignore_patterns("*.html"))
    script = f"""
import runpy, sys, experiments
sys.modules["ray"] = sys.modules["numba"] = None  # importing either is now an error
run = experiments.load({str(folder)!r})
run.plot.ranking(), experiments.compare(run).plot()
runpy.run_module("experiments.report", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert run.verdict.text in done.stdout
    assert (folder / "report.html").read_bytes() == (run.path / "report.html").read_bytes()


def test_the_command_refuses_what_is_not_a_run(tmp_path, capsys):
    assert main([str(tmp_path / "nowhere")]) == 2
    assert "there is no such folder" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_the_command_writes_elsewhere_but_only_to_a_page(gallery, tmp_path, capsys):
    run = gallery("alone")
    assert main([str(run.path), "--out", str(tmp_path / "page.html")]) == 0
    assert "verdict" in sections((tmp_path / "page.html").read_text(encoding="utf-8"))
    with pytest.raises(SystemExit, match="2"):
        main([str(run.path), "--out", str(run.path / "best.yaml")])
    assert "ends in .html" in capsys.readouterr().err


def test_the_command_still_gives_the_verdict_if_it_cannot_write(gallery, tmp_path, capsys):
    run = gallery("alone")
    (tmp_path / "page.html").mkdir()
    assert main([str(run.path), "--out", str(tmp_path / "page.html")]) == 1
    out, err = capsys.readouterr()
    assert run.verdict.text in out
    assert f"cannot write {tmp_path / 'page.html'}: Is a directory" in err


def test_a_running_page_keeps_up_with_a_fit_and_knows_of_ctrl_c(tmp_path, monkeypatch):
    pages, advance = [], ToyFitter.advance

    def look_and_advance(*arguments):
        if (tmp_path / "report.html").exists():
            pages.append((tmp_path / "report.html").read_text(encoding="utf-8"))
        if len(pages) == 7:
            raise KeyboardInterrupt
        return advance(*arguments)

    monkeypatch.setattr(ToyFitter, "advance", look_and_advance)
    monkeypatch.setattr("experiments.core.progress.Periodic.do_if_due", lambda duty: duty.action())
    with pytest.raises(KeyboardInterrupt):
        play(CONFIGS["learn"], tmp_path, report=True)
    shares = [float(re.search(r'<progress value="(.*?)"', page)[1]) for page in pages]
    assert shares == sorted(shares) and shares[0] < 0.2 < shares[-1]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "the run was interrupted" in page and "When this page was written" in page
