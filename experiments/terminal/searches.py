"""Each search of a run with its parameters, in the words that the terminal and the report share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from experiments.core import formatting
from experiments.terminal.answer import gain_text

if TYPE_CHECKING:
    from experiments.results import Run

IN_WORDS = ("parameter", "evidence")  # the columns that are no figures


def parameter_rows(run: Run) -> tuple[list[dict[str, str]], str]:
    """A row of texts for each parameter, by heading, and a caption.

    No value is shown as the best without its gain, and whether that is proven.
    """
    records = run.parameters.to_dict("records")
    changed = [record for record in records if isinstance(record["candidate"], str)]
    together = len(changed) > 1 and len({record["candidate"] for record in changed}) == 1
    rows = []
    for record in records:
        row = {"parameter": str(record["name"]), "baseline": formatting.weight(record["baseline"])}
        row["to use"] = formatting.weight(record["use"])
        best = formatting.weight(record["best"])
        if together and changed[0]["candidate"] != getattr(run.verdict, "best", None):
            row[f"leader's ({changed[0]['evidence']})"] = best
        elif changed and not together:
            is_changed = isinstance(record["candidate"], str)
            row["best tried"] = best if is_changed else formatting.MISSING
            row["its gain alone"] = _gain(record) if is_changed else formatting.MISSING
            row["evidence"] = record["evidence"] if is_changed else formatting.MISSING
        rows.append(row)
    if together:
        gain, evidence = _gain(changed[0]), changed[0]["evidence"]
        return rows, f"The leader's values were played together. Their gain is {gain}: {evidence}."
    if len(changed) > 1:
        return rows, "Each value was played alone. Such gains do not add up, and may cancel."
    return rows, "" if changed else "The baseline's own values led."


def _gain(record: Mapping[Any, Any]) -> str:
    gain, interval = gain_text(record["gain"], record["gain_low"], record["gain_high"])
    return f"{gain} ({interval})" if interval else gain
