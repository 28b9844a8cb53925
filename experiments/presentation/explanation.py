"""The tables of a run that has been explained."""

from experiments.core import formatting
from experiments.core.findings import PROVEN, TOGETHER
from experiments.presentation.answer import answer_of
from experiments.presentation.cells import Cell, Estimate, Row, Table, value_cell, words
from experiments.presentation.view import View, rows_of

_TONES = {"better": "better", "worse": "worse"}


def explanation_of(view: View) -> dict[str, tuple[str, Table]]:
    """Each that has rows, with its title, by name."""
    tables = {
        "ablation": ("What each change is worth", _ablation(view)),
        "transfer": ("In other games", _transfer(view)),
        "suggestions": ("What to try next", _suggestions(view)),
    }
    return {name: each for name, each in tables.items() if each[1].rows}


def invitation(view: View) -> str:
    """For a winner whose gain cannot yet be put down to any one of its changes."""
    run = view.run
    if not (run.verdict and run.verdict.significant and run.ablation.empty):
        return ""
    is_joint = any(row["evidence"] == PROVEN + TOGETHER for row in view.parameters)
    is_joint |= len(answer_of(view).changes) > 1
    text = "`tetrisai explain` with this run's folder says which changes made the gain."
    return text * (is_joint and not any("explain`" in note for note in run.notes))


def _ablation(view: View) -> Table:
    run, found = view.run, rows_of(view.run.ablation)
    rows = [
        {
            "Change": words(row["parameter"]),
            "Baseline": _values(row["baseline"]),
            "Winner": _values(row["use"]),
            f"Loss ({run.metric.label})": Estimate.of(row, "loss").as_gain(),
            "Finding": words(row["finding"]),
        }
        for row in found
    ]
    caption = "What the winner loses with each change put back. Losses need not add up to its gain."
    caption += " The 95% intervals hold all at once." * (not run.metric.exact)
    return Table(rows, f"{caption} {_simplest(view, found)}".strip())


def _values(values: object) -> Cell:
    if isinstance(values, dict):
        return Cell(formatting.count(len(values), "values"))
    return value_cell(values)


def _simplest(view: View, ablation: list[Row]) -> str:
    kept, spare = (
        [r["parameter"] for r in ablation if r["keep"] == keep] for keep in (True, False)
    )
    if view.run.simplest.empty or len(ablation) < 2:
        return ""
    if not spare:
        return "No simpler player was found to be as good."
    loss = Estimate.of(rows_of(view.run.simplest)[0], "loss").as_gain()
    verb, names = ("keeps only", kept) if len(kept) < len(spare) else ("puts back", spare)
    player = f"simplest.yaml {verb} {', '.join(formatting.at_most(12, names))}"
    return f"{player}, and cannot be told from the winner: its loss is {loss}."


def _transfer(view: View) -> Table:
    label = view.run.metric.label
    rows = [
        {
            "Game": words(row["game"]),
            "Winner": Estimate.of(row).as_score(),
            "Baseline": Estimate.of(row, "baseline_score").as_score(),
            f"Gain ({label})": Estimate.of(row, "gain").as_gain(_TONES.get(row["verdict"], "")),
            "Verdict": words(row["verdict"]),
        }
        for row in rows_of(view.run.transfer)
    ]
    return Table(
        rows, "The winner against the baseline, on fresh seeds. Each is a test of its own."
    )


def _suggestions(view: View) -> Table:
    rows = [
        {"Feature": words(row["feature"]), "Weight to start from": value_cell(row["weight"])}
        for row in rows_of(view.run.suggestions)
    ]
    caption = (
        "The built-in features that a critic misses most, the best first. This is advice, and no "
        "proof: add one, tune again, and read the verdict."
    )
    if rows and view.run.manifest.identity["problem"].get("evaluator") != "linear":
        name = rows[0]["Feature"].text
        caption += f" In a function, add `weights.{name} * features.{name}` to what it returns."
    return Table(rows, caption)
