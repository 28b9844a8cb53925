"""Notebooks, run by a real kernel."""

import re
from pathlib import Path

import nbformat
import pytest
from ipykernel.kernelspec import make_ipkernel_cmd
from nbclient import NotebookClient

import experiments

ROOT = Path(__file__).parents[2]
ANALYSIS = ROOT / "results" / "analysis.ipynb"
EXAMPLE = ROOT / "results" / "example"
FIGURE = "application/vnd.plotly.v1+json"


def execute(notebook, folder):
    """The outputs of each cell, by its id."""
    client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}})
    # This interpreter, whichever one the user has registered with Jupyter.
    client.km = client.create_kernel_manager()
    client.km.kernel_spec.argv = make_ipkernel_cmd()
    client.execute(cleanup_kc=True)
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", ())]


def test_the_analysis_goes_from_the_example_to_a_decision_without_ray_or_numba():
    notebook = nbformat.read(ANALYSIS, as_version=4)
    check = "import sys; assert not {'ray', 'numba'} & set(sys.modules)"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    outputs = execute(notebook, ROOT / "results")
    assert "<table>" in shown(outputs["load"], "text/html")[0]
    figures = {
        cell: len(shown(each, FIGURE)) for cell, each in outputs.items() if shown(each, FIGURE)
    }
    assert figures == dict.fromkeys(
        ["ranking", "confirmation", "parameters", "explanation", "trade-off", "tails"], 1
    )
    assert outputs["decision"][0].text.startswith(f"Adopt {experiments.load(EXAMPLE).verdict.best}")


def test_the_example_is_what_its_config_gives(tmp_path):
    stored = experiments.load(EXAMPLE)
    fresh = experiments.run(ROOT / "configs" / "example.yaml", out=tmp_path, backend="inline")
    scores = [run.candidates.set_index("name")["score"].to_dict() for run in (fresh, stored)]
    assert scores[0] == pytest.approx(scores[1]), "remake the example: see docs/contributing.md"


@pytest.mark.slow
def test_a_notebook_runs_experiments_inline_and_on_ray_and_shows_their_progress(tmp_path):
    advice = nbformat.read(ANALYSIS, as_version=4).cells[-1].source
    refine = re.search(r"```python\n(.*?)```", advice, re.S)[1].replace("2_000_000", "50_000")
    first = """
import experiments
smaller = {"measure.pieces": 50_000}
run = experiments.run("example", out="example", overrides=smaller, backend="inline")
run
"""
    cells = [nbformat.v4.new_code_cell(source) for source in (first, refine)]
    outputs = execute(nbformat.v4.new_notebook(cells=cells), tmp_path)
    for cell, folder in zip(outputs.values(), ("example", "refined"), strict=True):
        assert "100%" in shown(cell, "text/plain")[0]
        assert "<table>" in shown(cell, "text/html")[0]
        assert experiments.load(tmp_path / folder).state == "finished"
        assert not [output.text for output in cell if output.get("name") == "stderr"]
