"""What each parameter did, in the words that the terminal and the report share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.terminal.answer import gain_text
from experiments.terminal.stages import Stage

if TYPE_CHECKING:
    import pandas as pd

# The columns, of these tables and of the stages', that hold no figures.
IN_WORDS = ("parameter", "evidence", "method", "start", "leader")


def parameter_rows(stage: Stage) -> tuple[list[dict[str, str]], str]:
    """A row of texts for each parameter, by heading, and a caption.

    No value is shown as the best without its gain, and whether that is proven.
    """
    parameters, verdict = stage.run.parameters, stage.run.verdict
    if parameters.empty:
        return [], ""
    changed = parameters.dropna(subset="candidate").to_dict("records")
    together, origin = (
        played_together(parameters),
        "baseline" if stage.start == BASELINE else "at first",
    )
    rows = []
    for record in parameters.to_dict("records"):
        row = {"parameter": str(record["name"]), origin: formatting.weight(record["baseline"])}
        row["to use"] = formatting.weight(record["use"])
        if changed and not together:
            row |= _alone(record)
        elif together and not (verdict and verdict.best == changed[0]["candidate"]):
            row[f"leader's ({changed[0]['evidence']})"] = formatting.weight(record["best"])
        rows.append(row)
    if together:
        gain = f"{_gain(changed[0])} over the baseline: {changed[0]['evidence']}"
        return rows, f"The leader's values were played together, and gained {gain}."
    if not changed:
        return rows, "The leader has none of these changed."
    caption = "Gains are over the baseline, and only the run's leader is tested for a proof."
    return rows, caption + " Each value was played alone: gains do not add up." * (len(changed) > 1)


def played_together(parameters: pd.DataFrame) -> bool:
    """Whether the best values are one candidate's, so that none has a gain of its own."""
    players = parameters["candidate"].dropna()
    return len(players) > 1 and players.nunique() == 1


def _alone(record: Mapping[Any, Any]) -> dict[str, str]:
    cells = {
        "best tried": formatting.weight(record["best"]),
        "its gain": _gain(record),
        "evidence": record["evidence"],
    }
    return (
        cells if isinstance(record["candidate"], str) else dict.fromkeys(cells, formatting.MISSING)
    )


def _gain(record: Mapping[Any, Any]) -> str:
    gain, interval = gain_text(record["gain"], record["gain_low"], record["gain_high"])
    return f"{gain} ({interval})" if interval else gain
