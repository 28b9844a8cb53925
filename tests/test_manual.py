"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import experiments
from experiments import config
from experiments.__main__ import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LINKED = [*PAGES, *sorted((ROOT / "benchmarks").glob("*.md"))]


def blocks(page):
    """Yields each code block's language and text, and the file that it is to be saved as."""
    pattern = r"(?:as\s`([\w.]+)`:\n\n)?^```(\w*)\n(.*?)^```"
    for name, language, text in re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.M):
        yield language, text, name


@pytest.mark.parametrize("page", ["tutorial.md", "own.md", "solvers.md", "matches.md"])
def test_a_page_works_from_start_to_end(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = ""
    for language, text, name in blocks(ROOT / "docs" / page):
        if name:
            Path(name).write_text(text, "utf-8")
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for _, *arguments in map(shlex.split, text.splitlines()):
                command = [sys.executable, "-m", "experiments", *arguments]
                command += ["--backend=inline"] * (arguments[0] == "sweep")  # which starts sooner
                output = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)
        elif language == "text":
            assert text.strip() in output
    assert all(experiments.load(run).verdict.significant for run in Path("results").iterdir())


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").mkdir()
    (tmp_path / "results/example").symlink_to(ROOT / "results/example")
    examples = [text for language, text, _ in blocks(ROOT / page) if language == "python"]
    assert examples
    exec("\n".join(examples), {})


def test_the_example_is_explained_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "results/example", "results/example")
    for language, text, _ in blocks(ROOT / "docs/explain.md"):
        if language == "sh":
            assert main(shlex.split(text)[1:]) == 0
        else:
            exec(text, {})
    assert experiments.load("results/example").transfer["game"].tolist() == ["board=8x12"]


def test_the_searches_shown_are_valid_configs():
    shown = [text for language, text, _ in blocks(ROOT / "docs/search.md") if language == "yaml"]
    methods = {config.load(yaml.safe_load(text)).plan.search.method for text in shown}
    assert methods == {"auto", "one_at_a_time", "list", "mirrored", "learn"}


@pytest.mark.parametrize("page", LINKED, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) < 20_000


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
